//! The sampler component's tally-words, on wasmtool's own ABI.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wasmtool::{Call, Operation, Result, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Input {
    q: Query,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Query {
    text: String,
    min_length: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    result: Tally,
}

#[derive(Default, Serialize, JsonSchema)]
struct Tally {
    words: u32,
    longest: String,
    mean: f64,
    lengths: Vec<u32>,
}

fn tally_words(_call: &mut Call, Input { q }: Input) -> Result<Output> {
    let (mut result, mut most) = (Tally::default(), 0);
    for word in q.text.split(' ') {
        let length = word.chars().count() as u32;
        if length >= q.min_length.unwrap_or(1).max(1) {
            result.lengths.push(length);
            if length > most {
                (result.longest, most) = (word.into(), length);
            }
        }
    }
    result.words = result.lengths.len() as u32;
    result.mean = f64::from(result.lengths.iter().sum::<u32>()) / f64::from(result.words);
    Ok(Output { result })
}

fn tool() -> Tool {
    Tool::new("words").operation(Operation::new("tally-words", "Counts words.", tally_words))
}

wasmtool::export!(tool);

wit_bindgen::generate!({ path: "../wit", world: "sampler" });

use exports::wasmtool::sampler::shapes::{self, Drawing, Shape};
use exports::wasmtool::sampler::words::{self, Query, Tally};
use std::sync::atomic::{AtomicU32, Ordering};

struct Sampler;

impl words::Guest for Sampler {
    fn tally_words(q: Query) -> Result<Tally, String> {
        let (mut longest, mut most, mut lengths) = ("", 0, Vec::new());
        for word in q.text.split(' ') {
            let length = word.chars().count() as u32;
            if length >= q.min_length.unwrap_or(1).max(1) {
                lengths.push(length);
                if length > most {
                    (longest, most) = (word, length);
                }
            }
        }
        if lengths.is_empty() {
            return Err("no words".into());
        }
        Ok(Tally {
            words: lengths.len() as u32,
            longest: longest.into(),
            mean: f64::from(lengths.iter().sum::<u32>()) / lengths.len() as f64,
            lengths,
        })
    }
}

impl shapes::Guest for Sampler {
    fn reverse(mut d: Drawing) -> Drawing {
        d.shapes.reverse();
        d.seal.reverse();
        d
    }

    fn scale(s: Shape, factor: f32) -> Shape {
        let wide = f64::from(factor);
        match s {
            Shape::Circle(radius) => Shape::Circle(radius * factor),
            Shape::Rectangle((x, y)) => Shape::Rectangle((x * wide, y * wide)),
            other => other,
        }
    }
}

impl Guest for Sampler {
    fn count_calls() -> u32 {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        CALLS.fetch_add(1, Ordering::Relaxed) + 1
    }
}

export!(Sampler);

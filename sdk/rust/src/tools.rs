//! Calls of other tools, which the `tools` grant must name.
//!
//! An inner call draws on this call's time and fuel. It commits by itself, so
//! what it wrote stays even if this call then fails.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Call, Error, Result, host_function};

host_function!(CALL = "tools.call");
host_function!(CALL_MANY = "tools.call_many");
host_function!(LIST = "tools.list");

#[derive(Serialize)]
struct Request<'a, T: ?Sized> {
    uses: &'a str,
    with: &'a T,
}

/// Something that the tool may call.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Operation {
    /// What a call names, as in `tool.notes.get`.
    pub uses: String,
    /// The tool's name.
    pub tool: String,
    /// The operation's name.
    pub name: String,
    /// What it does, in that tool's words.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Option<Value>,
    /// The JSON Schema of its output.
    pub output_schema: Option<Value>,
    /// That tool's claim that the operation changes nothing.
    pub read_only: bool,
}

/// Runs an operation, such as `tool.notes.get`, and decodes its output.
pub fn call<Out: DeserializeOwned>(
    call: &mut Call,
    uses: &str,
    with: &(impl Serialize + ?Sized),
) -> Result<Out> {
    CALL.call(call, &Request { uses, with })
}

/// Runs calls side by side, and returns their results in order. One that fails
/// does not stop the others.
pub fn call_many<Out: DeserializeOwned>(
    call: &mut Call,
    calls: &[(&str, impl Serialize)],
) -> Result<Vec<Result<Out>>> {
    #[derive(Serialize)]
    struct Calls<'a, T> {
        calls: Vec<Request<'a, T>>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Outcome<T> {
        Output(T),
        Error(Error),
    }
    #[derive(Deserialize)]
    struct Reply<T> {
        results: Vec<Outcome<T>>,
    }
    let calls = calls.iter().map(|(uses, with)| Request { uses, with }).collect();
    let reply: Reply<Out> = CALL_MANY.call(call, &Calls { calls })?;
    let results = reply.results.into_iter().map(|outcome| match outcome {
        Outcome::Output(output) => Ok(output),
        Outcome::Error(error) => Err(error),
    });
    Ok(results.collect())
}

/// Lists the operations that the tool may call.
pub fn list(call: &mut Call) -> Result<Vec<Operation>> {
    #[derive(Serialize)]
    struct Empty {}
    #[derive(Deserialize)]
    struct Reply {
        operations: Vec<Operation>,
    }
    LIST.call(call, &Empty {}).map(|Reply { operations }| operations)
}

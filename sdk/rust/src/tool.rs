use std::borrow::Cow;
use std::cell::Cell;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Call, Error, Operation, Result, decode, quote};

/// A tool's name and operations.
#[must_use]
pub struct Tool {
    name: String,
    version: String,
    description: String,
    operations: Vec<Operation>,
    warm_ups: Cell<Vec<WarmUp>>, // those that have yet to run
}

type WarmUp = Box<dyn FnOnce(&mut Call)>;

impl Tool {
    /// A tool with no operations yet.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            version: String::new(),
            description: String::new(),
            operations: Vec::new(),
            warm_ups: Cell::default(),
        }
    }

    /// Sets the version.
    pub fn version(self, version: &str) -> Self {
        Self { version: version.to_owned(), ..self }
    }

    /// Says what the tool is for.
    pub fn description(self, description: &str) -> Self {
        Self { description: description.to_owned(), ..self }
    }

    /// Adds an operation.
    pub fn operation(mut self, operation: Operation) -> Self {
        self.operations.push(operation);
        self
    }

    /// Adds a function that runs once, before the snapshot. What a library sets
    /// up on first use, such as a `LazyLock`, is otherwise set up in every call.
    ///
    /// Every call sees what the function leaves in statics. Host functions
    /// answer `denied`, and a panic keeps the tool from loading. In a test,
    /// `Call::run` runs it before the tool's first operation.
    pub fn warm_up(mut self, warm: impl FnOnce(&mut Call) + 'static) -> Self {
        self.warm_ups.get_mut().push(Box::new(warm));
        self
    }

    pub(crate) fn run_warm_ups(&self) {
        for warm in self.warm_ups.take() {
            warm(&mut Call::default());
        }
    }

    /// The tool's description of itself, with all its schemas, as JSON.
    pub fn manifest(&self) -> String {
        let operations: Vec<_> = self.operations.iter().map(Operation::describe).collect();
        format!(
            r#"{{"name":{},"version":{},"description":{},"operations":[{}]}}"#,
            quote(&self.name),
            quote(&self.version),
            quote(&self.description),
            operations.join(","),
        )
    }

    /// Runs an operation, and appends its output to `response`.
    pub(crate) fn handle(
        &self,
        call: &mut Call,
        name: &str,
        arguments: &str,
        response: &mut Vec<u8>,
    ) -> Result<()> {
        match self.operations.iter().find(|operation| operation.name == name) {
            Some(operation) => (operation.handler)(call, arguments, response),
            None => Err(Error::new("unknown_operation", format!("no operation is named {name}"))),
        }
    }

    /// Answers one request of the host.
    #[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
    pub(crate) fn answer(&self, request: &str) -> Vec<u8> {
        let mut call = Call::default();
        let mut response = Vec::with_capacity(512);
        response.extend_from_slice(br#"{"output":"#);
        let outcome = split(request)
            .and_then(|(name, arguments)| self.handle(&mut call, &name, arguments, &mut response));
        if let Err(error) = outcome {
            let (code, message) = (quote(error.code()), quote(error.message()));
            return format!(r#"{{"error":{{"code":{code},"message":{message}}}}}"#).into_bytes();
        }
        for (i, block) in call.content.iter().enumerate() {
            response.extend_from_slice(if i == 0 { br#","content":["# } else { b"," });
            response.extend_from_slice(block.0.as_bytes());
        }
        response.extend_from_slice(if call.content.is_empty() { b"}" } else { b"]}" });
        response
    }
}

/// Finds the operation's name and arguments. The host writes `with` last, so in
/// the usual form the arguments are cut out without being read.
fn split(request: &str) -> Result<(Cow<'_, str>, &str)> {
    let usual = || {
        let rest = request.strip_prefix(r#"{"operation":""#)?;
        let (name, rest) = rest.split_at(rest.bytes().position(|b| b == b'"' || b == b'\\')?);
        Some((name.into(), rest.strip_prefix(r#"","with":"#)?.strip_suffix('}')?))
    };
    if let Some(parts) = usual() {
        return Ok(parts);
    }
    #[derive(Deserialize)]
    struct Request<'a> {
        operation: String,
        #[serde(borrow)]
        with: &'a RawValue,
    }
    let request: Request = decode(request)?;
    Ok((request.operation.into(), request.with.get()))
}

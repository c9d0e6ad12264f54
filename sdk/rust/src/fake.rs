//! The host under `cargo test`.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::{Call, Content, Error, HostFunction, Result, Tool, decode};

type Function = Box<dyn FnMut(Value) -> Result<Value>>;

#[derive(Default)]
pub(crate) struct Host {
    functions: HashMap<String, Function>,
    requests: Vec<(&'static str, Value)>,
}

/// These exist outside WebAssembly only, for tests.
impl Call {
    /// A call on a fake host, which takes logs and progress and denies every
    /// other function until it is given an answer. It applies no limits, checks
    /// no schemas and resets no memory.
    pub fn fake() -> Self {
        Self::default()
    }

    /// Has a host function always reply with this output.
    pub fn reply(&mut self, function: &str, output: Value) {
        self.handle(function, move |_| Ok(output.clone()));
    }

    /// Has a closure answer for a host function.
    pub fn handle(&mut self, function: &str, answer: impl FnMut(Value) -> Result<Value> + 'static) {
        self.host.functions.insert(function.to_owned(), Box::new(answer));
    }

    /// What a host function, such as `log.write`, was sent so far.
    pub fn requests(&self, function: &str) -> Vec<Value> {
        let sent = self.host.requests.iter().filter(|(name, _)| *name == function);
        sent.map(|(_, request)| request.clone()).collect()
    }

    /// The blocks that were attached so far.
    pub fn content(&self) -> &[Content] {
        &self.content
    }

    /// Runs an operation of a tool by name, through JSON as the host does.
    pub fn run(&mut self, tool: &Tool, operation: &str, arguments: Value) -> Result<Value> {
        tool.run_warm_ups();
        let mut output = Vec::new();
        tool.handle(self, operation, &arguments.to_string(), &mut output)?;
        Ok(decode(std::str::from_utf8(&output)?)?)
    }

    pub(crate) fn exchange(&mut self, function: &HostFunction, request: &str) -> String {
        match self.host.answer(function.name, request) {
            Ok(output) => json!({ "output": output }).to_string(),
            Err(error) => json!({ "error": error }).to_string(),
        }
    }
}

impl Host {
    fn answer(&mut self, name: &'static str, request: &str) -> Result<Value> {
        let Ok(request @ Value::Object(_)) = decode(request) else {
            return Err(Error::invalid_input(format!(
                "the request to {name} is not a JSON object"
            )));
        };
        self.requests.push((name, request.clone()));
        match self.functions.get_mut(name) {
            Some(function) => function(request),
            None if matches!(name, "log.write" | "progress.report") => Ok(json!({})),
            None => Err(Error::new(
                "denied",
                format!("the fake host has no {name}; add it with Call::reply or Call::handle"),
            )),
        }
    }
}

//! The host under `cargo test`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{Call, Content, Error, HostFunction, Result, Tool, decode};

type Function = Box<dyn FnMut(Value) -> Result<Value>>;

#[derive(Default)]
pub(crate) struct Host {
    functions: BTreeMap<String, Function>,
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

    /// Has a closure answer for a host function, or for another tool's operation,
    /// such as `tool.notes.get`.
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
        envelope(self.host.answer(function.name, request)).to_string()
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
        let has_tools = self.functions.keys().any(|name| name.starts_with("tool."));
        match self.functions.get_mut(name) {
            Some(function) => function(request),
            None if has_tools && name == "tools.call" => self.call_tool(&request),
            None if has_tools && name == "tools.call_many" => Ok(self.call_tools(&request)),
            None if has_tools && name == "tools.list" => Ok(self.list_tools()),
            None if matches!(name, "log.write" | "progress.report") => Ok(json!({})),
            None => Err(denied(name)),
        }
    }

    fn call_tool(&mut self, call: &Value) -> Result<Value> {
        let uses = call["uses"].as_str().unwrap_or_default();
        self.functions.get_mut(uses).ok_or_else(|| denied(uses))?(call["with"].clone())
    }

    fn call_tools(&mut self, request: &Value) -> Value {
        let calls = request["calls"].as_array().into_iter().flatten();
        let results: Vec<_> = calls.map(|call| envelope(self.call_tool(call))).collect();
        json!({ "results": results })
    }

    fn list_tools(&self) -> Value {
        let operations = self.functions.keys().filter_map(|uses| {
            let (tool, name) = uses.strip_prefix("tool.")?.split_once('.')?;
            Some(json!({"uses": uses, "tool": tool, "name": name}))
        });
        json!({ "operations": operations.collect::<Vec<_>>() })
    }
}

fn denied(name: &str) -> Error {
    let advice = "add it with Call::reply or Call::handle";
    Error::new("denied", format!("the fake host has no {name}; {advice}"))
}

fn envelope(result: Result<Value>) -> Value {
    match result {
        Ok(output) => json!({ "output": output }),
        Err(error) => json!({ "error": error }),
    }
}

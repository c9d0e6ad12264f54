//! What only a native test can see. sdk/conformance tests the rest in the sandbox.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasmtool::{Call, Content, Error, Level, Operation, Result, Tool, http, kv};

#[derive(Deserialize, JsonSchema)]
struct In {
    /// Which counter.
    key: String,
    step: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct Out {
    total: i64,
}

fn add(call: &mut Call, input: In) -> Result<Out> {
    let total = kv::get(call, &input.key)?.unwrap_or(0) + input.step.unwrap_or(1);
    kv::set(call, &input.key, &total)?;
    call.log(Level::Info, "added");
    call.attach(Content::text("done"));
    Ok(Out { total })
}

fn tool() -> Tool {
    Tool::new("counter").operation(Operation::new("add", "Adds.", add))
}

wasmtool::export!(tool);

#[test]
fn the_fake_host_answers_and_records() {
    let mut call = Call::fake();
    call.reply("kv.get", json!({"found": true, "value": 9007199254740992_i64}));
    call.reply("kv.set", json!({}));
    let output = call.run(&tool(), "add", json!({"key": "a"}));
    assert_eq!(output, Ok(json!({"total": 9007199254740993_i64})));
    assert_eq!(call.requests("kv.set"), [json!({"key": "a", "value": 9007199254740993_i64})]);
    assert_eq!(call.requests("log.write"), [json!({"level": "info", "message": "added"})]);
    assert_eq!(call.content(), [Content::text("done")]);
}

#[test]
fn failures_keep_their_codes() {
    let code = |call: &mut Call, operation, arguments| {
        call.run(&tool(), operation, arguments).unwrap_err().code().to_owned()
    };
    let mut call = Call::fake();
    assert_eq!(code(&mut call, "add", json!({"key": "a"})), "denied");
    assert_eq!(code(&mut call, "add", json!({"key": 1})), "invalid_input");
    assert_eq!(code(&mut call, "subtract", json!({})), "unknown_operation");
    call.handle("kv.get", |_| Err(Error::new("unavailable", "the disk is gone")));
    assert_eq!(code(&mut call, "add", json!({"key": "a"})), "unavailable");
    call.reply("kv.get", json!({"found": true, "value": "text"}));
    assert_eq!(code(&mut call, "add", json!({"key": "a"})), "tool_error");
}

#[test]
fn schemas_come_from_the_types() {
    let manifest: Value = serde_json::from_str(&tool().manifest()).unwrap();
    let input = &manifest["operations"][0]["inputSchema"];
    assert_eq!(input["required"], json!(["key"]));
    assert_eq!(input["properties"]["key"]["description"], "Which counter.");
    assert_eq!(manifest["operations"][0]["outputSchema"]["required"], json!(["total"]));
}

#[test]
#[should_panic(expected = "String is not a JSON object")]
fn a_type_that_is_no_object_is_named() {
    let shout = |_: &mut Call, input: In| Ok(input.key);
    Tool::new("loud").operation(Operation::new("shout", "", shout)).manifest();
}

#[test]
fn json_goes_both_ways_over_http() {
    let mut call = Call::fake();
    call.handle("http.request", |request| {
        Ok(json!({"status": 200, "headers": request["headers"], "body": request["body"]}))
    });
    let request = http::Request::new("POST", "https://example.com").json(&[1, 2]).unwrap();
    let response = request.send(&mut call).unwrap();
    assert_eq!(response.header("Content-Type"), Some("application/json"));
    assert_eq!(response.json(), Ok([1, 2]));
    assert!(response.json::<bool>().is_err());
}

#[test]
fn other_tools_can_be_faked() {
    use wasmtool::tools;
    let mut call = Call::fake();
    assert_eq!(tools::list(&mut call).unwrap_err().code(), "denied");
    call.handle("tool.native.echo", Ok);
    assert_eq!(tools::list(&mut call).unwrap()[0].name, "echo");
    let with = json!({"n": 1});
    assert_eq!(tools::call(&mut call, "tool.native.echo", &with), Ok(with.clone()));
    let calls = [("tool.native.echo", &with), ("tool.other.run", &with)];
    let results = tools::call_many::<serde_json::Value>(&mut call, &calls).unwrap();
    assert_eq!(results[0].as_ref(), Ok(&with));
    assert_eq!(results[1].as_ref().unwrap_err().code(), "denied");
}

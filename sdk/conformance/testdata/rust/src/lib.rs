//! The conformance tool in Rust.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasmtool::{Call, Content, Error, Level, Operation, Result, Tool, catalog, http, kv, system};

wasmtool::host_function!(MIRROR = "host.mirror");

#[derive(Deserialize, JsonSchema)]
struct Text {
    #[serde(default)]
    text: String,
}

#[derive(Serialize, JsonSchema)]
struct Empty {}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Values {
    text: String,
    whole: i64,
    real: f64,
    flag: bool,
    list: Vec<i64>,
}

static SET_UPS: AtomicU32 = AtomicU32::new(0);
static CALLS: AtomicU32 = AtomicU32::new(0);
static WARMED: Mutex<String> = Mutex::new(String::new());

fn warm(call: &mut Call) {
    let error = MIRROR.call_raw(call, "{}").unwrap_err();
    *WARMED.lock().unwrap() += &format!("{} {}", SET_UPS.load(Relaxed), error.code());
    if system::env("DRAW").is_some() {
        system::random::<8>();
    }
}

fn tool() -> Tool {
    SET_UPS.fetch_add(1, Relaxed);
    let echo = |_: &mut Call, arguments: &str| Ok(arguments.to_owned());
    Tool::new("conformance")
        .warm_up(warm)
        .version("1.2.3")
        .description("Shows what an SDK does.")
        .operation(Operation::raw("echo", "Returns its arguments.", echo).read_only())
        .operation(Operation::new(r#"odd"\é"#, "", |_, any: Value| Ok(any)))
        .operation(Operation::new("typed", "", |_, values: Values| Ok(values)))
        .operation(Operation::new("fail", "", fail))
        .operation(Operation::new("panic", "", give_up))
        .operation(Operation::new("report", "", report))
        .operation(Operation::new("content", "", content))
        .operation(Operation::new("system", "", read_system))
        .operation(Operation::new("state", "", state))
        .operation(Operation::new("catalog", "", read_catalog))
        .operation(Operation::new("questions", "", ask_catalog))
        .operation(Operation::new("kv", "", use_store))
        .operation(Operation::new("http", "", fetch_and_post))
        .operation(Operation::raw("host", "", |call, arguments| MIRROR.call_raw(call, arguments)))
        .operation(Operation::raw("tool_code", "", tool_code))
        .operation(Operation::raw("tools", "", call_tools))
}

wasmtool::export!(tool);

fn fail(call: &mut Call, input: Text) -> Result<Empty> {
    call.attach(Content::text("dropped"));
    Err(match input.text.as_str() {
        "input" => Error::invalid_input("no good"),
        "plain" => std::io::Error::other("no good").into(),
        code => Error::new(code, "no good"),
    })
}

fn give_up(_: &mut Call, input: Text) -> Result<Empty> {
    panic!("{}", input.text)
}

fn report(call: &mut Call, input: Text) -> Result<Empty> {
    for level in [Level::Debug, Level::Info, Level::Warn, Level::Error] {
        call.log(level, &input.text);
    }
    call.progress(0.5, None, "");
    call.progress(2.0, Some(4.0), &input.text);
    Ok(Empty {})
}

fn content(call: &mut Call, input: Text) -> Result<Empty> {
    call.attach(Content::text(&input.text));
    call.attach(Content::image("image/png", &[0xff]));
    call.attach(Content::audio("audio/wav", &[0xff, 0]));
    call.attach(Content::text_resource("file:///a", "", &input.text));
    call.attach(Content::blob_resource("file:///b", "font/ttf", &[0xff, 0, 1]));
    call.attach(Content::resource_link("file:///c", "text/csv", "c"));
    Ok(Empty {})
}

fn read_system(_: &mut Call, _: Text) -> Result<Value> {
    Ok(json!({
        "random": u64::from_le_bytes(system::random()).to_string(),
        "seconds": system::now().duration_since(UNIX_EPOCH)?.as_secs(),
        "units": system::env("UNITS"),
        "warmed": *WARMED.lock().unwrap(),
    }))
}

fn state(_: &mut Call, _: Text) -> Result<Value> {
    Ok(json!({"setUps": SET_UPS.load(Relaxed), "calls": CALLS.fetch_add(1, Relaxed) + 1}))
}

fn read_catalog(call: &mut Call, input: Text) -> Result<Value> {
    let query = catalog::Query {
        text: &input.text,
        service: "ORDERS",
        verdict: "known",
        rule_name: "db",
        since: "2020-01-01T00:00:00Z",
        order_by: "last_seen_desc",
        limit: Some(1),
    };
    let page = catalog::search(call, &query)?;
    Ok(json!({
        "total": page.total_matched,
        "pattern": catalog::get(call, &page.patterns[0].id)?,
        "absent": catalog::get(call, "absent")?.is_none(),
        "services": catalog::services(call, None)?.len(),
        "service": catalog::services(call, Some("orders"))?[0],
    }))
}

fn ask_catalog(call: &mut Call, input: Text) -> Result<Value> {
    use catalog::{MatchQuery, PageQuery, Query, ServiceQuery};
    let query = PageQuery {
        query: Query { limit: Some(1), ..Default::default() },
        until: "2025-08-01T00:00:00Z",
        first_seen_since: "2020-01-01T00:00:00Z",
        ..Default::default()
    };
    let cursor = catalog::search_page(call, &query)?.next_cursor.unwrap_or_default();
    let second = catalog::search_page(call, &PageQuery { cursor: &cursor, ..query })?;
    let none =
        catalog::search_page(call, &PageQuery { tag: "absent", hint: true, ..Default::default() })?;
    let fitting = catalog::match_line(
        call,
        &MatchQuery { line: &input.text, service: "billing", limit: Some(1) },
    )?;
    let services =
        catalog::list_services(call, &ServiceQuery { limit: Some(1), ..Default::default() })?;
    let cursor = services.next_cursor.unwrap_or_default();
    let rest =
        catalog::list_services(call, &ServiceQuery { cursor: &cursor, ..Default::default() })?;
    let named = catalog::list_services(call, &ServiceQuery { text: "BILL", ..Default::default() })?;
    Ok(json!({
        "second": second.patterns[0].id,
        "last": second.next_cursor.is_none(),
        "hint": none.hint,
        "match": fitting[0].id,
        "service": rest.services[0].name,
        "named": named.total_matched,
    }))
}

fn use_store(call: &mut Call, input: Text) -> Result<Value> {
    let value = kv::get::<Value>(call, &input.text)?;
    if let Some(value) = &value {
        kv::set(call, "copy", value)?;
        kv::delete(call, &input.text)?;
    }
    let page = kv::list(call, "p", "p1")?;
    Ok(json!({"found": value.is_some(), "keys": page.keys, "more": page.more}))
}

fn fetch_and_post(call: &mut Call, input: Text) -> Result<Value> {
    let url = format!("https://example.com/?q={}", http::escape(&input.text));
    let got = http::Request::get(url).send(call)?;
    http::Request::new("POST", "https://example.com/")
        .header("x-kind", got.header("X-Kind").unwrap_or_default())
        .body(got.body)
        .no_redirects()
        .send(call)?;
    Ok(json!({"status": got.status}))
}

fn tool_code(call: &mut Call, arguments: &str) -> Result<String> {
    let with: Value = serde_json::from_str(arguments)?;
    let result: Result<Value> = wasmtool::tools::call(call, "tool.bare.fail", &with);
    Ok(json!({"toolCode": result.unwrap_err().tool_code()}).to_string())
}

fn call_tools(call: &mut Call, arguments: &str) -> Result<String> {
    use wasmtool::tools;
    let listed = tools::list(call)?;
    let one: Value =
        tools::call(call, &listed[0].uses, &serde_json::from_str::<Value>(arguments)?)?;
    let many =
        tools::call_many::<Value>(call, &[("tool.bare.state", json!({})), (&listed[0].uses, one)])?;
    let output = json!({
        "listed": listed.len(),
        "description": listed[0].description,
        "refused": many[0].as_ref().err().map(Error::code),
        "echoed": many[1].clone()?,
    });
    Ok(output.to_string())
}

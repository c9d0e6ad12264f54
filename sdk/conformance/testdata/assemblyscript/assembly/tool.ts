// The conformance tool in AssemblyScript.
import { JSON } from "json-as";
import { Call, catalog, Content, describe, env, handle, handleRaw, http, kv, Level, now, parse, tools, warmUp } from "../wasmtool-sdk";

// @ts-ignore: decorator
@external("wasmtool_v1", "host.mirror")
declare function mirror(request: usize, size: usize): usize;

@json
class Text {
  text: string = "";
}

@json
class Values {
  text: string = "";
  whole: i64 = 0;
  real: f64 = 0;
  flag: bool = false;
  list: i64[] = [];
}

let setUps = 0;
let calls = 0;
let warmed = "";

function warm(call: Call): void {
  call.host(mirror, "{}");
  warmed += `${setUps} ${call.error!.code}`;
  if (env("DRAW") !== null) Math.random();
}

function textOf(args: string): string {
  return parse<Text>(args).text;
}

function bytes(count: i32): Uint8Array {
  const data = new Uint8Array(3);
  data.set([0xff, 0, 1]);
  return data.subarray(0, count);
}

function echo(call: Call, args: string): string | null {
  return args;
}

function typed(call: Call, input: Values): Values | null {
  return input;
}

function fail(call: Call, input: Text): Text | null {
  call.attach(Content.text("dropped"));
  if (input.text == "input") call.invalidInput("no good");
  else call.fail(input.text == "plain" ? "" : input.text, "no good");
  return null;
}

function giveUp(call: Call, input: Text): Text | null {
  throw new Error(input.text);
}

function report(call: Call, args: string): string | null {
  for (let level = Level.Debug; level <= Level.Error; level++) call.log(level, textOf(args));
  call.progress(0.5);
  call.progress(2, 4, textOf(args));
  return "{}";
}

function content(call: Call, args: string): string | null {
  call.attach(Content.text(textOf(args)));
  call.attach(Content.image("image/png", bytes(1)));
  call.attach(Content.audio("audio/wav", bytes(2)));
  call.attach(Content.textResource("file:///a", "", textOf(args)));
  call.attach(Content.blobResource("file:///b", "font/ttf", bytes(3)));
  call.attach(Content.resourceLink("file:///c", "text/csv", "c"));
  return "{}";
}

function readSystem(call: Call, args: string): string | null {
  console.log("through console");
  trace("through trace", 1, 1.5);
  return `{"warmed":"${warmed}","random":"${Math.random()}","seconds":${now() / 1000},"units":${JSON.stringify(env("UNITS")!)}}`;
}

function state(call: Call, args: string): string | null {
  return `{"setUps":${setUps},"calls":${++calls}}`;
}

function readCatalog(call: Call, args: string): string | null {
  const page = catalog.search(call, {
    text: textOf(args),
    service: "ORDERS",
    verdict: "known",
    ruleName: "db",
    since: "2020-01-01T00:00:00Z",
    orderBy: "last_seen_desc",
    limit: 1,
  });
  if (page === null) return null;
  const pattern = JSON.stringify(catalog.get(call, page.patterns[0].id)!.pattern!);
  const absent = catalog.get(call, "absent")!.pattern === null;
  const count = catalog.services(call)!.length;
  const service = JSON.stringify(catalog.services(call, "orders")![0]);
  return `{"total":${page.totalMatched},"pattern":${pattern},"absent":${absent},"services":${count},"service":${service}}`;
}

function askCatalog(call: Call, args: string): string | null {
  const query: catalog.Query = { until: "2025-08-01T00:00:00Z", firstSeenSince: "2020-01-01T00:00:00Z", limit: 1 };
  query.cursor = catalog.search(call, query)!.nextCursor;
  const second = catalog.search(call, query)!;
  const hint = JSON.stringify(catalog.search(call, { tag: "absent", hint: true })!.hint);
  const match = catalog.matchLine(call, textOf(args), "billing", 1)![0].id;
  const service = catalog.listServices(call, "", 0, catalog.listServices(call, "", 1)!.nextCursor)!.services[0].name;
  const named = catalog.listServices(call, "BILL")!.totalMatched;
  const pages = `"second":"${second.patterns[0].id}","last":${second.nextCursor == ""}`;
  return `{${pages},"hint":${hint},"match":"${match}","service":"${service}","named":${named}}`;
}

function useStore(call: Call, args: string): string | null {
  const key = textOf(args);
  const entry = kv.get(call, key);
  if (entry === null) return null;
  if (entry.found && !(kv.set(call, "copy", entry.valueOr(new JSON.Raw("0"))) && kv.remove(call, key))) return null;
  const page = kv.list(call, "p", "p1");
  if (page === null) return null;
  return `{"found":${entry.found},"keys":${JSON.stringify(page.keys)},"more":${page.more}}`;
}

function fetchAndPost(call: Call, args: string): string | null {
  const got = new http.Request("GET", "https://example.com/?q=" + encodeURIComponent(textOf(args))).send(call);
  if (got === null) return null;
  const post = new http.Request("POST", "https://example.com/").header("x-kind", got.header("X-Kind")!).noRedirects();
  const text = got.text();
  if (text === null) post.bytes(got.bytes());
  else post.text(text);
  return post.send(call) === null ? null : `{"status":${got.status}}`;
}

function askHost(call: Call, args: string): string | null {
  return call.host(mirror, args);
}

function toolCode(call: Call, args: string): string | null {
  tools.call(call, "tool.bare.fail", args);
  return `{"toolCode":"${call.error!.toolCode}"}`;
}

function callTools(call: Call, args: string): string | null {
  const listed = tools.list(call);
  if (listed === null) return null;
  const one = tools.call(call, listed[0].uses, args);
  if (one === null) return null;
  const many = tools.callMany(call, [new tools.Request("tool.bare.state"), new tools.Request(listed[0].uses, one)])!;
  const results = `"refused":"${many[0].error!.code}","echoed":${many[1].output!}`;
  return `{"listed":${listed.length},"description":"${listed[0].description}",${results}}`;
}

const valuesSchema = `{
  "type": "object",
  "properties": {
    "text": {"type": "string"}, "real": {"type": "number"}, "flag": {"type": "boolean"},
    "whole": {"type": "integer", "minimum": -9223372036854775808, "maximum": 9223372036854775807},
    "list": {"type": "array", "items": {"type": "integer"}}
  },
  "required": ["text", "whole", "real", "flag", "list"],
  "additionalProperties": false
}`;

warmUp(warm);
setUps++;
describe("conformance", "1.2.3", "Shows what an SDK does.");
handleRaw("echo", "Returns its arguments.", echo).readOnly();
handleRaw('odd"\\é', "", echo);
handle<Values, Values>("typed", "", typed).inputSchema(valuesSchema).outputSchema(valuesSchema);
handle<Text, Text>("fail", "", fail);
handle<Text, Text>("panic", "", giveUp);
handleRaw("report", "", report);
handleRaw("content", "", content);
handleRaw("system", "", readSystem);
handleRaw("state", "", state);
handleRaw("catalog", "", readCatalog);
handleRaw("questions", "", askCatalog);
handleRaw("kv", "", useStore);
handleRaw("http", "", fetchAndPost);
handleRaw("host", "", askHost);
handleRaw("tool_code", "", toolCode);
handleRaw("tools", "", callTools);

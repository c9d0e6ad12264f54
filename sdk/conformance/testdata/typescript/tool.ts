// The conformance tool in TypeScript.
import { attach, catalog, content, describe, env, handle, handleRaw, HostError, hostFunction, http, kv, progress, ToolError, tools, warmUp } from "wasmtool-sdk";
import * as z from "zod";

const mirror = hostFunction("host.mirror");
const takesText = { input: z.object({ text: z.string().default("") }) };
const int64 = z.coerce.bigint().min(-(2n ** 63n)).lt(2n ** 63n);
const values = z.strictObject({ text: z.string(), whole: int64, real: z.number(), flag: z.boolean(), list: z.array(int64) });

/** Keeps a number as it was written. */
const exactly = (_: string, value: unknown, { source = "" } = {}): unknown =>
  typeof value === "number" ? (JSON as JSON & { rawJSON(text: string): unknown }).rawJSON(source) : value;

const codeOf = (error: unknown): string => (error instanceof HostError ? error.code : "not the host's");

let setUps = 0;
let calls = 0;
let warmed = "";

warmUp(() => {
  try {
    mirror({});
  } catch (error) {
    warmed += `${setUps} ${codeOf(error)}`;
  }
  if (env("DRAW")) Math.random();
});
setUps++;

describe({ name: "conformance", version: "1.2.3", description: "Shows what an SDK does." });
handleRaw("echo", { description: "Returns its arguments.", readOnly: true }, (input) => input);
handleRaw('odd"\\é', {}, (input) => input);
handle("typed", { input: values, output: values }, (input) => input);

handle("fail", takesText, ({ text }) => {
  attach(content.text("dropped"));
  throw new ToolError({ input: "invalid_input", plain: "tool_error" }[text] ?? text, "no good");
});

handle("panic", takesText, ({ text }) => {
  throw new Error(`panic: ${text}`);
});

handle("report", takesText, ({ text }) => {
  for (const level of ["debug", "info", "warn", "error"] as const) console[level](text);
  progress(0.5);
  progress(2, 4, text);
});

handle("content", takesText, ({ text }) => {
  const bytes = Uint8Array.of(0xff, 0, 1);
  attach(content.text(text));
  attach(content.image("image/png", bytes.subarray(0, 1)));
  attach(content.audio("audio/wav", bytes.subarray(0, 2)));
  attach(content.resource("file:///a", text));
  attach(content.resource("file:///b", bytes, "font/ttf"));
  attach(content.resourceLink("file:///c", "c", "text/csv"));
});

handle("system", {}, () => ({ warmed, random: String(Math.random()), seconds: Math.floor(Date.now() / 1000), units: env("UNITS") }));
handle("state", {}, () => ({ setUps, calls: ++calls }));

handle("catalog", takesText, ({ text }) => {
  const page = catalog.search({
    query: text, service: "ORDERS", verdict: "known", rule_name: "db", since: "2020-01-01T00:00:00Z", order_by: "last_seen_desc", limit: 1,
  });
  return {
    total: page.total_matched,
    pattern: catalog.get(page.patterns[0].id),
    absent: catalog.get("absent") === undefined,
    services: catalog.services().length,
    service: catalog.services("orders")[0],
  };
});

handle("questions", takesText, ({ text }) => {
  const query = { until: "2025-08-01T00:00:00Z", first_seen_since: "2020-01-01T00:00:00Z", limit: 1 };
  const second = catalog.search({ ...query, cursor: catalog.search(query).next_cursor });
  return {
    second: second.patterns[0].id,
    last: second.next_cursor === undefined,
    hint: catalog.search({ tag: "absent", hint: true }).hint,
    match: catalog.matchLine(text, { service: "billing", limit: 1 })[0].id,
    service: catalog.listServices({ cursor: catalog.listServices({ limit: 1 }).next_cursor }).services[0].name,
    named: catalog.listServices({ query: "BILL" }).total_matched,
  };
});

handle("kv", takesText, ({ text }) => {
  const value = kv.get(text, exactly);
  if (value !== undefined) {
    kv.set("copy", value);
    kv.remove(text);
  }
  return { found: value !== undefined, ...kv.list({ prefix: "p", after: "p1" }) };
});

handle("http", takesText, async ({ text }) => {
  const got = await fetch(`https://example.com/?q=${encodeURIComponent(text)}`);
  const headers = { "x-kind": got.headers.get("X-Kind") ?? "" };
  const bytes = new Uint8Array(await got.arrayBuffer());
  // fetch would give a text body a content type.
  if (bytes[0] === 0xff) await fetch("https://example.com/", { method: "POST", redirect: "manual", headers, body: bytes });
  else http.request({ method: "POST", url: "https://example.com/", followRedirects: false, headers, body: new TextDecoder().decode(bytes) || undefined });
  return { status: got.status };
});

handleRaw("host", {}, mirror.raw);

handle("tool_code", {}, (input) => tools.call<object>("tool.bare.fail", input).catch((error: HostError) => ({ toolCode: error.toolCode })));

handle("tools", {}, async (input) => {
  const listed = tools.list();
  const one = await tools.call<object>(listed[0].uses, input);
  const [refused, echoed] = await Promise.all([tools.call("tool.bare.state").catch(codeOf), tools.call(listed[0].uses, one)]);
  return { listed: listed.length, description: listed[0].description, refused, echoed };
});

// Drives a server with the official TypeScript client at its default settings.
// Usage: client.mjs URL, or client.mjs COMMAND ARG... The server must run one call at a time.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import calls from "./calls.json" with { type: "json" };

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(
  args.length ? new StdioClientTransport({ command, args, env: process.env }) : new StreamableHTTPClientTransport(new URL(command)),
);
const call = (name, input, options) => client.callTool({ name, arguments: input }, undefined, options);

const listed = (await client.listTools()).tools.map((tool) => tool.name);
for (const generator of ["zod", "pydantic", "schemars"]) {
  for (const [model, input] of Object.entries(calls)) {
    const name = `gen_${generator}_${model}`;
    assert.ok(listed.includes(name), name);
    assert.deepEqual((await call(name, input)).structuredContent, input, name);
  }
}

const large = await call("test_repeat", { text: "x", times: 5_000_000 });
assert.equal(large.structuredContent.text.length, 5_000_000);

// Without the request's id, these would end in the client's own time limit.
await assert.rejects(call("native_echo", { text: "x".repeat(18 << 20) }), /the message is over 17 MiB/);
await assert.rejects(client.callTool({ name: "native_echo", _meta: { a: "x".repeat(1 << 20) } }), /256 KiB/);

await assert.rejects(call("test_spin", {}, { signal: AbortSignal.timeout(1000) }), /abort/);
assert.deepEqual((await call("test_add", { a: 1, b: 2 })).structuredContent, { total: 3 }, "the canceled call still runs");

await client.close();
console.log("all passed");

// Runs the conformance tool under the fake host.
import assert from "node:assert/strict";
import { test } from "node:test";
import { HostError } from "wasmtool-sdk";
import { call, fakeKV } from "wasmtool-sdk/testing";
import "./tool.ts";

test("a function with no fake is denied", async () => {
  for (const operation of ["kv", "http", "tools", "catalog"]) assert.equal((await call(operation)).error?.code, "denied");
});

test("a fake's error is passed on", async () => {
  const down = () => {
    throw new HostError("unavailable", "down");
  };
  assert.deepEqual((await call("host", {}, { "host.mirror": down })).error, { code: "unavailable", message: "down" });
});

test("arguments are checked, and a bug is thrown", async () => {
  assert.equal((await call("typed", { text: 1 })).error?.code, "invalid_input");
  await assert.rejects(call("panic", { text: "lost" }), /panic: lost/);
});

test("the store is a map", async () => {
  const store = new Map<string, unknown>([["a", 2n ** 60n], ["p1", 0], ["p2", 0]]);
  assert.deepEqual((await call("kv", { text: "a" }, fakeKV(store))).output, { found: true, keys: ["p2"], more: false });
  assert.deepEqual([store.get("copy"), store.has("a")], [2n ** 60n, false]);
});

test("the warm-up runs once, with nothing granted", async () => {
  assert.equal((await call("system", {}, { "host.mirror": () => ({}) })).output.warmed, "1 denied");
});

test("calls that overlap keep their own content", async () => {
  const results = await Promise.all(["a", "b"].map((text) => call("content", { text })));
  assert.deepEqual(results.map(({ content }) => [content?.length, content?.[0].text]), [[6, "a"], [6, "b"]]);
});

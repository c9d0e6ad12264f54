import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "wasmtool-sdk/testing";
import "./tool.ts";

process.env.NPM_REGISTRY = "https://registry.example";
const record = { "dist-tags": { latest: "2.0.0" }, versions: { "1.9.0": {}, "1.10.0": {}, "2.0.0": {} } };
const registry = { "http.request": () => ({ status: 200, body: JSON.stringify(record) }) };

test("versions compare as numbers", async () => {
  const { output } = await call("resolve", { name: "left-pad", range: "^1" }, registry);
  assert.deepEqual(output, { version: "1.10.0", latest: "2.0.0", behind: "major" });
});

test("a bad range makes no request", async () => {
  const { error, requests } = await call("resolve", { name: "left-pad", range: "soon" }, registry);
  assert.deepEqual([error?.code, requests], ["invalid_input", []]);
});

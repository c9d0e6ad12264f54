// Runs the conformance tool under the fake host, with stand-ins for other tools.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "./wasmtool-sdk/testing.js";

const call = load("conformance.wasm");

test("a stand-in is listed and called, and any other tool is denied", () => {
  const { output } = call("tools", { n: 2n ** 60n }, { "tool.notes.add": ({ n }) => ({ n: n + 1n }) });
  assert.deepEqual(output, { listed: 1, description: "", refused: "denied", echoed: { n: 2n ** 60n + 2n } });
});

test("a stand-in's error is passed on", () => {
  const failure = { code: "unavailable", message: "down" };
  const down = () => {
    throw failure;
  };
  assert.deepEqual(call("tools", {}, { "tool.notes.add": down }).error, failure);
});

test("with no stand-in, the grant is missing", () => {
  assert.equal(call("tools").error.code, "denied");
});

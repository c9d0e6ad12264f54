// Runs a built module under Node, against a fake host. It applies no limits and
// checks no schemas.
import { randomFillSync } from "node:crypto";
import { readFileSync, writeSync } from "node:fs";

/**
 * Loads a module, and returns `call(operation, args, host)`. That gives the
 * response ({output, content} or {error}) with the `requests` to the host.
 *
 * `host` maps names such as "kv.get" to functions from a request to an output.
 * A name such as "tool.notes.get" stands in for another tool's operation.
 * To fail, one throws {code, message}. All but logs and progress are denied
 * unless they are there. A trap throws, with the guest's panic text.
 */
export function load(file) {
  const module = new WebAssembly.Module(readFileSync(file));
  return (operation, args = {}, host = {}) => run(module, encode({ operation, with: args }), host);
}

// An integer that a Number cannot hold is a BigInt, in both directions.
function encode(value) {
  return Buffer.from(JSON.stringify(value, (_, v) => (typeof v === "bigint" ? JSON.rawJSON(v) : v)));
}

function decode(bytes) {
  return JSON.parse(bytes.toString(), (_, value, { source } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value,
  );
}

// The host functions of the tools grant, over the operations that the host has.
function answerForTools(host, name, request) {
  if (name === "tools.call") return answer(host, request.uses, request.with);
  if (name === "tools.call_many") return { output: { results: request.calls.map((call) => answer(host, call.uses, call.with)) } };
  const operations = Object.keys(host).flatMap((uses) => {
    const [, tool, name] = /^tool\.([^.]+)\.(.+)$/.exec(uses) ?? [];
    return tool ? [{ uses, tool, name }] : [];
  });
  return { output: { operations } };
}

function answer(host, name, request) {
  if (!host[name] && name.startsWith("tools.") && Object.keys(host).some((key) => key.startsWith("tool."))) {
    return answerForTools(host, name, request);
  }
  if (!host[name] && name !== "log.write" && name !== "progress.report") {
    return { error: { code: "denied", message: `the fake host has no ${name}` } };
  }
  try {
    return { output: host[name]?.(request) ?? {} };
  } catch (thrown) {
    if (thrown instanceof Error) throw thrown;
    return { error: thrown };
  }
}

function run(module, message, host) {
  let pending = Buffer.alloc(0);
  let response;
  let stderr = "";
  let started = false;
  const requests = [];
  const bytes = (at, size) => Buffer.from(exports.memory.buffer, at, size);
  const own = {
    read: (at) => pending.copy(bytes(at, pending.length)),
    respond: (at, size) => (response = decode(bytes(at, size))),
  };
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    if (from !== "wasmtool_v1") continue;
    own[name] ??= (at, size) => {
      const request = decode(bytes(at, size));
      if (started) requests.push({ name, request });
      pending = encode(answer(started ? host : {}, name, request));
      return pending.length;
    };
  }
  const wasi = {
    random_get: (at, size) => void randomFillSync(bytes(at, size)),
    clock_time_get: (_clock, _precision, at) => void bytes(at, 8).writeBigUInt64LE(BigInt(Date.now()) * 1_000_000n),
    environ_sizes_get: (count, size) => void [count, size].forEach((at) => bytes(at, 4).fill(0)),
    environ_get: () => 0,
    fd_write: (fd, list) => {
      const text = bytes(bytes(list, 8).readUInt32LE(0), bytes(list, 8).readUInt32LE(4));
      if (fd === 2) stderr += text;
      writeSync(2, text);
    },
  };
  const { exports } = new WebAssembly.Instance(module, { wasmtool_v1: own, wasi_snapshot_preview1: wasi });
  try {
    exports._initialize();
    exports.wasmtool_warm?.();
    started = true;
    pending = message;
    exports.wasmtool_call(pending.length);
  } catch (cause) {
    throw cause instanceof WebAssembly.RuntimeError ? new Error(`the tool trapped: ${stderr}`, { cause }) : cause;
  }
  return { ...response, requests };
}

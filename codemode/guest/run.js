/* global wasmtoolCore */
/* exported runScript, respondWith, scriptFailure */

// The operation run: the script's globals, its result, and messages from which a model can mend it.

const maxLogLength = 64 << 10;
const maxShownLogs = 10;
const maxShownLine = 200;

// The state of the one script that an instance runs before it is reset.
let source = "";
/** @type {string[]} */
const logs = [];
let logRoom = maxLogLength;

wasmtoolCore.log = (_, line) => {
  if (logRoom < 0) return;
  logs.push(line.length > logRoom ? line.slice(0, logRoom).toWellFormed() : line);
  logRoom -= line.length + 1;
  if (logRoom < 0) logs.push("(the log is full, and the rest was dropped)");
};

/**
 * The prototype of a call's promise. Reading the output's members from it would give undefined,
 * and so a wrong result where an await is missing.
 */
const pendingCall = new Proxy(Object.create(Promise.prototype), {
  get(promise, key) {
    if (key in promise || key === "toJSON" || (typeof key === "symbol" && key !== Symbol.iterator)) return promise[key];
    throw new TypeError(`a call gives a Promise, which has no ${String(key)}; write (await tools.TOOL.OPERATION({...}))`);
  },
});

/**
 * Returns what tools.a.b stands for: a function that calls tool.a.b, whose members lead on
 * to longer names. It holds no list of names, since the host knows them and words the errors.
 * @param {string} uses
 * @returns {unknown}
 */
function operationAt(uses) {
  /** @param {unknown} input */
  const call = (input) => {
    if (uses.split(".").length < 3) throw new TypeError(`tools${uses.slice("tool".length)} is not an operation; write tools.TOOL.OPERATION({...}), with the names that search gives`);
    const request = input === undefined ? "{}" : encodeWhole(input, (fault) => new TypeError(`the input of ${uses} is not JSON: ${fault}`));
    return Object.setPrototypeOf(wasmtoolCore.callTool(uses, request), pendingCall);
  };
  return new Proxy(call, {
    // await and JSON.stringify look for these two on any value.
    get: (_, key) => (typeof key === "symbol" || key === "then" || key === "toJSON" ? undefined : operationAt(`${uses}.${key}`)),
    ownKeys() {
      throw new TypeError("a script cannot list the tools; call search for their names");
    },
  });
}

Object.assign(globalThis, { tools: operationAt("tool") });

// JSON would show an error as {}, for instance among the results of Promise.allSettled.
Object.defineProperty(Error.prototype, "toJSON", {
  /** @this {Error} */
  value() {
    return { ...this, name: this.name, message: this.message };
  },
  writable: true,
  configurable: true,
});

/** What a script returned cannot be sent. */
class ResultError extends Error {}

/**
 * A replacer that refuses what JSON.stringify would silently turn into {} or null.
 * @param {string} key
 * @param {unknown} value
 */
function refuseLoss(key, value) {
  const fault =
    value instanceof Promise ? "a Promise; await it, or use await Promise.all(...)"
    : value instanceof Map ? "a Map; convert it with Object.fromEntries(...)"
    : value instanceof Set ? "a Set; convert it with [...set]"
    : value instanceof RegExp ? "a RegExp; write it as a string"
    : typeof value === "object" && value !== null && "next" in value && Symbol.iterator in value ? "an iterator; convert it with [...iterator]"
    : typeof value === "number" && !Number.isFinite(value) ? `${value}; check the arithmetic, or use null`
    : "";
  if (fault) throw new TypeError(`${key ? JSON.stringify(key) : "it"} is ${fault}`);
  return typeof value === "bigint" ? 0 : value;
}

/**
 * Gives a value as JSON, or throws if part of it would be lost.
 * @param {unknown} value
 * @param {(fault: string) => Error} refusal
 * @returns {string}
 */
function encodeWhole(value, refusal) {
  if (typeof value === "function") throw refusal("it is a function; call it, and return what that gives");
  if (typeof value === "symbol") throw refusal("it is a symbol");
  try {
    const text = wasmtoolCore.stringify(value) ?? "null";
    // A replacer is slow, so it runs only if something may have been lost.
    if (text.includes("{}") || text.includes("null")) JSON.stringify(value, refuseLoss);
    return text;
  } catch (error) {
    throw error instanceof Error ? refusal(error.message) : error;
  }
}

/**
 * @param {string} script
 */
function runScript(script) {
  // Neither dropping a Markdown fence nor adding the wrapper moves a line.
  source = script.includes("```") ? script.replace(/^(\s*)```\w*([^]*)```\s*$/, "$1$2") : script;
  // In brackets, the parser would read the whole script twice, first to see whether an arrow follows.
  return wasmtoolCore.evaluate("async () => {" + source + "\n}", "script")();
}

/** @param {unknown} result */
function respondWith(result) {
  const text = typeof result === "string" || Number.isFinite(result) ? JSON.stringify(result) : encodeWhole(result, (fault) => new ResultError(fault));
  if (result === undefined && /\breturn\b/.test(source)) {
    logs.push("(the script's result is undefined; if its code is inside a function, call that and return what it gives, as in: return main())");
  } else if (result === undefined && logs.length === 0) {
    logs.push("(the script returned nothing; end it with a return statement)");
  }
  return '{"output":{"result":' + text + (logs.length > 0 ? `,"logs":${JSON.stringify(logs)}}}` : ',"logs":[]}}');
}

/** @param {string} text */
const clipLine = (text) => (text.length > maxShownLine ? `${text.slice(0, maxShownLine)}…` : text);

// A place is shown with its line's text, which a model finds more easily than a number.
wasmtoolCore.locate = ({ file, line, column }) => {
  if (file !== "script") return undefined;
  const lines = source.split("\n");
  if (line > lines.length) return `line ${lines.length}, the end of the script: check that every bracket is closed`;
  const text = lines[line - 1];
  const start = text.length > maxShownLine ? Math.max(column - maxShownLine / 2, 0) : 0;
  return `line ${line}: ${start > 0 ? "…" : ""}${clipLine(text.slice(start).trim())}`;
};

/**
 * Returns advice for the mistakes of a model that is used to other places to run code.
 * @param {unknown} thrown
 */
function adviceOn(thrown) {
  const sandbox = "There are no modules, network or files here; call tools.TOOL.OPERATION({...}).";
  if (/^\s*```/.test(source)) return "Send the script alone, with no Markdown round it.";
  const isSyntax = thrown instanceof SyntaxError && !/\n.*\bJSON\b|parse \(native\)/.test(String(thrown.stack));
  if (!isSyntax && !(thrown instanceof ReferenceError)) return "";
  if (/\btools(\.\w+){1,2}-[a-z]/i.test(source)) return 'Put a name with a dash in brackets: tools["my-tool"]["my-operation"]({...}).';
  if (isSyntax && /^\s*import\s/m.test(source)) return sandbox;
  if (isSyntax) return "The script must be plain JavaScript without types or exports: the body of an async function. A function in it that awaits must be async too.";
  if (/\b(require|fetch|process|module|window|document|Deno|Bun)\b/.test(thrown.message)) return sandbox;
  return "A script has only the language itself, console, timers and tools.TOOL.OPERATION({...}).";
}

/**
 * Words what a call threw. A host's error is left to be passed on as it is.
 * @param {unknown} thrown
 */
function scriptFailure(thrown) {
  if (thrown instanceof wasmtoolCore.HostError) return undefined;
  const fault = thrown instanceof ResultError ? `the script's result is not JSON: ${thrown.message}` : wasmtoolCore.explain(thrown);
  const lines = [fault, adviceOn(thrown)];
  if (logs.length > 0) lines.push("Its last logs:", ...logs.slice(-maxShownLogs).map(clipLine));
  return { code: "script_error", message: lines.filter(Boolean).join("\n") };
}

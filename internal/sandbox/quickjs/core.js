/* exported start */

/**
 * What the script gets as wasmtoolCore.
 * @typedef {object} Core
 * @property {(tool: Tool) => void} serve Names the handlers. The script must call it.
 * @property {(name: string, request: object) => any} call Calls a host function, and returns its output or throws a HostError.
 * @property {(name: string, request: string) => string} callRaw The same, on JSON text.
 * @property {(uses: string, input: string) => Promise<any>} callTool Calls a tool with JSON text. Calls that are made before
 *   the script next waits run side by side. It needs the functions tools.call and tools.call_many.
 * @property {new (code: string, message: string) => Error & {code: string, toolCode?: string}} HostError A host function's failure.
 * @property {(text: string) => any} parse Like JSON.parse, but an integer that no number holds exactly becomes a bigint.
 * @property {(value: unknown) => string} stringify Like JSON.stringify, but it writes a bigint too.
 * @property {(source: string, name: string) => any} evaluate Runs global code, with that file name in stack traces.
 * @property {(thrown: unknown) => string} explain Describes what was thrown, with its stack.
 * @property {(place: Place) => string | undefined} locate Writes a place for explain, or leaves it out. Replace it to map lines.
 * @property {(level: string, message: string) => void} log Receives console's lines. Replace it to keep them from log.write.
 * @property {(text: string) => Uint8Array} encode Gives a well-formed string as UTF-8.
 * @property {(bytes: Uint8Array) => string} decode Reads UTF-8, with U+FFFD for what is not.
 * @property {(bytes: Uint8Array) => void} fillRandom Draws random bytes. Using it at start-up costs the fast reset.
 * @property {() => string} environment Returns the variables as NAME=value, with a zero after each.
 *
 * @typedef {object} Tool
 * @property {() => object} describe Returns the manifest.
 * @property {(request: string) => string | Promise<string>} call Takes the request, and returns the response, as JSON.
 * @property {(result: unknown) => string} [respond] Makes the response of whatever call gave, which is cheaper than a further promise.
 * @property {(thrown: unknown) => {code: string, message: string} | undefined} [failure] Gives the error for what a call threw.
 *   By default a HostError is passed on, and anything else is explained as a tool_error.
 * @property {() => unknown} [warm] Runs once, after the script.
 *
 * @typedef {{file: string, line: number, column: number}} Place
 */

/**
 * Sets up the globals, and returns the function through which glue.wat runs everything.
 * The parameters after the first are the natives of glue.wat.
 * @param {string[]} functions the host functions that the payload lists
 * @param {(position: number, request: string) => string} callHost
 * @param {() => void} runJobs
 * @param {Core["evaluate"]} evaluate
 * @param {(milliseconds: number) => void} sleep
 * @param {Core["fillRandom"]} fillRandom
 * @param {Core["encode"]} encode
 * @param {Core["decode"]} decode
 * @param {Core["environment"]} environment
 * @param {(text: string) => number} hasLongNumber
 * @param {(text: string) => void} writeError
 * @param {<T>(value: T | Promise<T>) => T | Promise<T>} unwrap
 * @param {() => never} crash
 */
function start(functions, callHost, runJobs, evaluate, sleep, fillRandom, encode, decode, environment, hasLongNumber, writeError, unwrap, crash) {
  "use strict";
  const { parse: parseJSON, stringify: writeJSON, rawJSON } = /** @type {JSON & {rawJSON(text: string): unknown}} */ (JSON);

  // JSON

  /** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
  const reviveInteger = (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && context && /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;

  /** @type {Core["parse"]} */
  const parse = (text) => (hasLongNumber(text) ? parseJSON(text, reviveInteger) : parseJSON(text));

  /** @type {Core["stringify"]} */
  function stringify(value) {
    try {
      return writeJSON(value);
    } catch (error) {
      // A replacer is slow, so it is used only once a bigint has been met.
      if (!(error instanceof TypeError && error.message.includes("BigInt"))) throw error;
      return writeJSON(value, (_, member) => (typeof member === "bigint" ? rawJSON(String(member)) : member));
    }
  }

  // Host functions

  class HostError extends Error {
    /** @param {string} code @param {string} message */
    constructor(code, message) {
      super(message);
      this.code = code;
    }
  }

  /** @type {Core["callRaw"]} */
  function callRaw(name, request) {
    const position = functions.indexOf(name);
    if (position < 0) throw new Error(`the module was built without the host function ${name}`);
    const reply = callHost(position, request);
    if (reply.startsWith('{"output":')) return reply.slice('{"output":'.length, -1);
    const failure = parseJSON(reply).error;
    throw Object.assign(new HostError(failure.code, failure.message), failure);
  }

  /** @type {Core["call"]} */
  const call = (name, request) => parse(callRaw(name, stringify(request)));

  /** @type {{request: string, error: HostError, resolve(output: unknown): void, reject(error: unknown): void}[]} */
  let toolCalls = [];

  /** @type {Core["callTool"]} */
  const callTool = (uses, input) =>
    new Promise((resolve, reject) => {
      // The error is made now, while the caller's line is on the stack.
      toolCalls.push({ request: `{"uses":${writeJSON(uses)},"with":${input}}`, error: new HostError("", ""), resolve, reject });
    });

  function sendToolCalls() {
    const calls = toolCalls;
    toolCalls = [];
    let results;
    try {
      results = calls.length === 1
        ? [{ output: parse(callRaw("tools.call", calls[0].request)) }]
        : parse(callRaw("tools.call_many", `{"calls":[${calls.map(({ request }) => request).join()}]}`)).results;
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      results = calls.map(() => ({ error }));
    }
    for (const [n, { error, resolve, reject }] of calls.entries()) {
      const failure = results[n].error;
      if (failure) reject(Object.assign(error, failure, { message: failure.message }));
      else resolve(results[n].output);
    }
  }

  // The event loop

  const clock = performance.now.bind(performance);
  /** @type {Map<number, {due: number, delay: number, repeats: boolean, run(): void}>} */
  const timers = new Map();
  let lastTimer = 0;
  /** @type {Set<Promise<unknown>>} rejected, and as yet without a handler */
  const rejected = new Set();

  /** @type {(repeats: boolean) => (callback: (...values: unknown[]) => void, delay?: number, ...values: unknown[]) => number} */
  const timerStarter = (repeats) => (callback, delay = 0, ...values) => {
    if (typeof callback !== "function") throw new TypeError("a timer needs a function");
    delay = Math.max(delay | 0, 0);
    timers.set(++lastTimer, { due: clock() + delay, delay, repeats, run: () => callback(...values) });
    return lastTimer;
  };

  /** @param {number} id */
  const clearTimer = (id) => void timers.delete(id);

  function runNextTimer() {
    const [id, timer] = [...timers].reduce((first, other) => (other[1].due < first[1].due ? other : first));
    const wait = Math.ceil(timer.due - clock());
    if (wait > 0) sleep(wait | 0);
    if (timer.repeats) timer.due = clock() + timer.delay;
    else timers.delete(id);
    timer.run();
  }

  /**
   * Runs work until its result is there and every tool call has been made. Timers that
   * are left are dropped. A rejection that nothing has handled by then is thrown.
   * @template T
   * @param {() => T | Promise<T>} work
   * @returns {T}
   */
  function settle(work) {
    /** @type {{value: T} | {error: unknown} | undefined} */
    let outcome;
    /** @param {unknown} error */
    const fail = (error) => void (outcome = { error });
    try {
      const result = unwrap(work()); // which spares a job, if it awaited nothing
      if (result instanceof Promise) result.then((value) => void (outcome = { value }), fail);
      else outcome = { value: result };
      for (runJobs(); !(outcome && "error" in outcome); runJobs()) {
        if (toolCalls.length > 0) sendToolCalls();
        else if (!outcome && timers.size > 0) runNextTimer();
        else if (rejected.size > 0) [...rejected][0].catch(fail);
        else break;
      }
    } finally {
      if (timers.size + rejected.size + toolCalls.length > 0) {
        timers.clear();
        rejected.clear();
        toolCalls = [];
      }
    }
    if (!outcome) throw new Error("the code awaits a promise that can never settle: no timer or call is left to resolve it");
    if ("error" in outcome) throw outcome.error;
    return outcome.value;
  }

  // Messages

  // A long stack is shown by its ends: where it failed, and the handler that led there.
  const framesAtEachEnd = 4;

  /** @type {Core["explain"]} */
  function explain(thrown) {
    if (!(thrown instanceof Error)) return `uncaught ${show(thrown)}`;
    /** @type {string[]} */
    const lines = [];
    for (const frame of String(thrown.stack).split("\n")) {
      const [, name, file, line, column] = /^ +at (?:(.*) \()?(.*):(\d+):(\d+)\)?$/.exec(frame) ?? [];
      const place = file && file !== "wasmtool" && core.locate({ file, line: Number(line), column: Number(column) });
      if (!place) continue;
      const text = name && name !== "<anonymous>" ? `    at ${name} (${place})` : `    at ${place}`;
      if (text !== lines.at(-1)) lines.push(text);
    }
    if (lines.length > 2 * framesAtEachEnd + 1) lines.splice(framesAtEachEnd, lines.length - 2 * framesAtEachEnd, "    ...");
    return [`${thrown.name}: ${thrown.message}`, ...lines].join("\n");
  }

  /** @type {(key: string, value: unknown) => unknown} */
  const showMember = (_, value) =>
    value instanceof Map || value instanceof Set ? [...value]
    : value instanceof Error || value instanceof RegExp ? String(value)
    : typeof value === "bigint" ? rawJSON(String(value))
    : value;

  /** @type {(value: unknown) => string} */
  function show(value) {
    if (value instanceof Error) return explain(value);
    if (typeof value !== "object" || value instanceof Promise || value instanceof RegExp) return String(value);
    try {
      return writeJSON(value, showMember);
    } catch {
      return "[an object that JSON cannot hold]";
    }
  }

  /** @type {(level: string) => (...values: unknown[]) => void} */
  const logger = (level) => (...values) => {
    if (values.length > 1 && typeof values[0] === "string" && values[0].includes("%")) {
      values[0] = values[0].replace(/%[sdifjoO]/g, (mark) => (values.length > 1 ? show(values.splice(1, 1)[0]) : mark));
    }
    core.log(level, values.map(show).join(" ").toWellFormed());
  };

  // Globals. The interpreter's own generator and time origin would be part of the snapshot.

  const pool = new Uint32Array(64);
  let pooled = 0;
  Math.random = function random() {
    if (pooled === 0) {
      fillRandom(new Uint8Array(pool.buffer));
      pooled = pool.length;
    }
    return ((pool[--pooled] >>> 5) * 2 ** 26 + (pool[--pooled] >>> 6)) / 2 ** 53;
  };

  /** @type {number | undefined} */
  let origin;
  const [debug, info, warn, error] = ["debug", "info", "warn", "error"].map(logger);
  const ignore = () => {};
  Object.assign(globalThis, {
    console: {
      debug, info, warn, error, trace: debug, log: info, dir: info, table: info, group: info, groupCollapsed: info,
      groupEnd: ignore, time: ignore, timeLog: ignore, timeEnd: ignore, count: ignore, countReset: ignore, clear: ignore,
      assert: (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) => void (holds || error("Assertion failed", ...values)),
    },
    performance: { now: () => -(origin ??= clock()) + clock() },
    setTimeout: timerStarter(false),
    setInterval: timerStarter(true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
  });
  Object.assign(Error, { stackTraceLimit: 64 });

  // Serving

  /** @type {Tool} */
  let tool;
  let drewRandom = false;

  /** @type {Core} */
  const core = {
    call, callRaw, callTool, HostError, parse, stringify, evaluate, explain, encode, decode, environment,
    serve: (handlers) => void (tool = handlers),
    locate: ({ file, line, column }) => `${file}:${line}:${column}`,
    log: (level, message) => void callRaw("log.write", writeJSON({ level, message })),
    fillRandom(bytes) {
      drewRandom = true;
      fillRandom(bytes);
    },
  };

  /**
   * Outside a call there is no response to put a failure in.
   * @template T
   * @param {() => T | Promise<T>} work
   */
  function settleOrCrash(work) {
    try {
      return settle(work);
    } catch (error) {
      writeError(explain(error));
      return crash();
    }
  }

  /** @param {((core: Core) => Promise<void>) | Error} script or the error from parsing it */
  function load(script) {
    settleOrCrash(async () => {
      if (script instanceof Error) throw script;
      await script(core);
      if (!tool) throw new Error("the script defines no tool");
      await tool.warm?.();
    });
    pooled = 0;
    origin = undefined;
  }

  /** @param {string} request */
  function respond(request) {
    try {
      const result = settle(() => tool.call(request));
      return tool.respond ? tool.respond(result) : result;
    } catch (thrown) {
      return respondWithFailure(thrown);
    }
  }

  /** @param {unknown} thrown */
  function respondWithFailure(thrown) {
    const { code, message } = tool.failure?.(thrown) ?? (thrown instanceof HostError ? thrown : { code: "tool_error", message: explain(thrown) });
    return writeJSON({ error: { code, message: message.toWellFormed() } });
  }

  // By the number that glue.wat gives each event.
  /** @type {((argument: any) => unknown)[]} */
  const events = [
    load,
    // A library may keep the random bytes that it drew at start-up, to hand out later.
    () => settleOrCrash(() => stringify({ ...tool.describe(), reseeds: !drewRandom })),
    respond,
    (promise) => void rejected.add(promise),
    (promise) => void rejected.delete(promise),
    respondWithFailure,
  ];
  return (/** @type {number} */ event, /** @type {unknown} */ argument) => events[event](argument);
}

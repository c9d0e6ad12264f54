// A fake host, to test a tool under Node. It applies no limits, and checks arguments
// only against a zod schema; wasmtool test runs the real sandbox.
import type { Content } from "./content.ts";
import { core, session, type Functions } from "./fake.ts";
import { tool } from "./tool.ts";
import { fetch } from "./web/fetch.ts";

/** What a call gave, and what it asked of the host. */
export interface Result {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- a test reads whatever it expects
  output?: any;
  content?: Content[];
  /** A ToolError or a HostError. Anything else that the handler throws is thrown by call. */
  error?: { code: string; message: string };
  requests: { function: string; request: unknown }[];
}

let previous: Promise<unknown> = Promise.resolve();

/**
 * Calls an operation of the tool that the test has imported. Each of functions stands
 * for the host function of that name, and returns its output or throws a HostError. Any
 * other is denied. fetch goes to "http.request", and env reads process.env.
 */
export function call(operation: string, input: object = {}, functions: Functions = {}): Promise<Result> {
  // Calls take turns, as they do in one instance.
  const result = previous.then(() => run(operation, input, functions));
  previous = result.catch(() => {});
  return result;
}

async function run(operation: string, input: object, functions: Functions): Promise<Result> {
  const realFetch = globalThis.fetch;
  const requests: Result["requests"] = [];
  Object.assign(globalThis, { fetch });
  try {
    await tool.warm();
    Object.assign(session, { functions, requests });
    return { ...(core.parse(await tool.call(operation, core.stringify(input))) as object), requests };
  } catch (thrown) {
    const failure = thrown instanceof core.HostError ? thrown : tool.failure(thrown);
    if (!failure) throw thrown;
    return { error: { code: failure.code, message: failure.message }, requests };
  } finally {
    Object.assign(session, { functions: {}, requests: [] });
    globalThis.fetch = realFetch;
  }
}

/** Returns the four kv functions, over a map that the test can fill and read. */
export function fakeKV(store: Map<string, unknown> = new Map()): Functions {
  return {
    "kv.get": ({ key }) => ({ found: store.has(key), value: store.get(key) }),
    "kv.set": ({ key, value }) => void store.set(key, value),
    "kv.delete": ({ key }) => void store.delete(key),
    "kv.list": ({ prefix = "", after = "" }) => ({ keys: [...store.keys()].filter((key) => key.startsWith(prefix) && key > after).sort(), more: false }),
  };
}

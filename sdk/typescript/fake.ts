// What "#core" is under Node: a host whose functions a test supplies.
import { Buffer } from "node:buffer";
import type { Host } from "./core.ts";

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each fake states the request that it expects
export type Functions = Record<string, (request: any) => unknown>;

/** What the call in progress is granted, and what it has asked for. */
export const session = {
  functions: {} as Functions,
  requests: [] as { function: string; request: unknown }[],
};

const alwaysGranted = ["log.write", "progress.report"];
const { rawJSON } = JSON as JSON & { rawJSON(text: string): unknown };

class HostError extends Error {
  code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const core: Host = {
  HostError,
  callRaw(name, text) {
    const request = core.parse(text);
    session.requests.push({ function: name, request });
    const fake = session.functions[name];
    if (!fake && !alwaysGranted.includes(name)) throw new HostError("denied", `the test gave no fake for ${name}`);
    const output = fake?.(request);
    if (output instanceof Promise) throw new TypeError(`the fake for ${name} must not be async, since host functions block`);
    return core.stringify(output ?? {});
  },
  callTool: async (uses, input) => core.parse(core.callRaw("tools.call", `{"uses":${JSON.stringify(uses)},"with":${input}}`)),
  parse: (text) =>
    JSON.parse(text, (_, value: unknown, { source = "" } = {}) => (/^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value)),
  stringify: (value) => JSON.stringify(value, (_, member: unknown) => (typeof member === "bigint" ? rawJSON(String(member)) : member)),
  environment: () => Object.entries(process.env).map(([name, value]) => `${name}=${value}\0`).join(""),
};

export const toBase64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");

export const fromBase64 = (text: string): Uint8Array<ArrayBuffer> => new Uint8Array(Buffer.from(text, "base64"));

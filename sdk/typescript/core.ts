// What "#core" is in the sandbox. Under Node it is fake.ts.

/** The part of the interpreter's core that a fake can stand in for. */
export interface Host {
  HostError: new (code: string, message: string) => Error & { code: string; toolCode?: string };
  /** Calls a host function, and returns its output or throws a HostError. */
  callRaw(name: string, request: string): string;
  /** Calls a tool with JSON text. */
  callTool(uses: string, input: string): Promise<unknown>;
  /** Like JSON.parse, but an integer that no number holds exactly becomes a bigint. */
  parse(text: string): unknown;
  stringify(value: unknown): string;
  /** Returns the variables as NAME=value, with a zero after each. */
  environment(): string;
}

/** What the interpreter hands to the bundle. */
export interface Core extends Host {
  serve(tool: object): void;
  locate(place: { line: number; column: number }): string | undefined;
  encode(text: string): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array): string;
  fillRandom(bytes: Uint8Array): void;
}

declare const wasmtoolCore: Core;

export const core = wasmtoolCore;

export const toBase64 = (bytes: Uint8Array): string => (bytes as Uint8Array & { toBase64(): string }).toBase64();

export const fromBase64 = (text: string): Uint8Array<ArrayBuffer> =>
  (Uint8Array as unknown as { fromBase64(text: string): Uint8Array<ArrayBuffer> }).fromBase64(text);

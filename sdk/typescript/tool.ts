import { core } from "#core";
import type { Content } from "./content.ts";
import { compile, read, toJSONSchema, type Schema } from "./schema.ts";

/** A failure for the caller. The code "invalid_input" is passed on; any other becomes the toolCode of a tool_error. */
export class ToolError extends Error {
  code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** What the manifest says of an operation. */
export interface Options<Input, Output> {
  description?: string;
  /** The host refuses arguments that do not fit. */
  input?: Schema<Input>;
  /** The host refuses an output that does not fit. */
  output?: Schema<Output>;
  /** Says that the operation changes nothing. */
  readOnly?: boolean;
}

interface Operation extends Options<unknown, unknown> {
  run(input: string): string | Promise<string>;
}

let info: { name: string; version?: string; description?: string } = { name: "tool" };
const operations = new Map<string, Operation>();
const warmUps: (() => unknown)[] = [];
let attached: Content[] = [];

/** Names the tool. */
export function describe(about: { name: string; version?: string; description?: string }): void {
  info = about;
}

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a handler need not return
type Result = object | void;

/** Adds an operation. Its handler returns an object, or throws. */
export function handle<Input = Record<string, unknown>, Output extends Result = Result>(
  name: string,
  options: Options<Input, Output>,
  handler: (input: Input) => NoInfer<Output> | Promise<NoInfer<Output>>,
): void {
  warmUp(() => compile(options.input));
  handleRaw(name, options, async (text) => {
    const input = await read(options.input, text);
    if ("problem" in input) throw new ToolError("invalid_input", input.problem);
    const output: string | undefined = core.stringify((await handler(input.value)) ?? {});
    if (!output?.startsWith("{")) throw new TypeError(`the handler of ${name} must return an object, such as {result: ...}`);
    return output;
  });
}

/** Adds an operation whose handler takes and returns JSON text. */
export function handleRaw(name: string, options: Options<unknown, unknown>, handler: (input: string) => string | Promise<string>): void {
  if (operations.has(name)) throw new Error(`the operation ${name} is defined twice`);
  operations.set(name, { ...options, run: handler });
}

/**
 * Runs a function once, after all top-level code and before the snapshot. Use a library
 * there, so that calls do not repeat what it sets up on first use. Nothing is granted yet.
 */
export function warmUp(work: () => unknown): void {
  warmUps.push(work);
}

/** Adds a content block to the response of the call in progress. */
export function attach(block: Content): void {
  attached.push(block);
}

/** The tool as its host sees it, whether that is the real one or the fake. */
export const tool = {
  describe: (): object => ({
    ...info,
    operations: [...operations].map(([name, { description, input, output, readOnly }]) => ({
      name, description, readOnly, inputSchema: toJSONSchema(input, "input"), outputSchema: toJSONSchema(output, "output"),
    })),
  }),

  async warm(): Promise<void> {
    for (const work of warmUps.splice(0)) await work();
  },

  async call(name: string, input: string): Promise<string> {
    const operation = operations.get(name);
    if (!operation) throw new Error(`the tool has no operation ${name}`);
    attached = [];
    const output = await operation.run(input);
    return attached.length > 0 ? `{"output":${output},"content":${core.stringify(attached)}}` : `{"output":${output}}`;
  },

  failure: (thrown: unknown): ToolError | undefined => (thrown instanceof ToolError ? thrown : undefined),
};

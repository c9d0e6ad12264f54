// Other tools. It needs the tools grant.
import { core } from "#core";
import { hostFunction } from "./host.ts";

/** An operation that the tool may call. */
export interface Operation {
  /** What call takes: tool.<tool>.<name>. */
  uses: string;
  tool: string;
  name: string;
  description?: string;
  inputSchema?: object;
  outputSchema?: object;
  readOnly: boolean;
}

/**
 * Calls an operation, such as "tool.notes.get", and gives its output or rejects with a
 * HostError. Calls that are awaited together, as by Promise.all, run side by side.
 */
export function call<Output = unknown>(uses: string, input: object = {}): Promise<Output> {
  return core.callTool(uses, core.stringify(input)) as Promise<Output>;
}

/** Lists the operations that were granted. */
export function list(): Operation[] {
  return hostFunction<object, { operations: Operation[] }>("tools.list")({}).operations;
}

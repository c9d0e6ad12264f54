// Calls of other tools, which the tools grant must name. An inner call draws on this
// call's time and fuel, and commits by itself. Arguments and outputs are JSON text.
import { Call, Failure, readFailure } from "./call";
import { elements, member, members, ObjectText, unquote } from "./text";

// @ts-ignore: decorator
@external("wasmtool_v1", "tools.call")
declare function importCall(request: usize, size: usize): usize;

// @ts-ignore: decorator
@external("wasmtool_v1", "tools.call_many")
declare function importCallMany(request: usize, size: usize): usize;

// @ts-ignore: decorator
@external("wasmtool_v1", "tools.list")
declare function importList(request: usize, size: usize): usize;

/** One call of callMany. */
export class Request {
  constructor(
    /** Has the form tool.<name>.<operation>. */
    readonly uses: string,
    readonly args: string = "{}",
  ) {}
}

/** How one call of callMany ended. One of the two is null. */
export class Result {
  output: string | null = null;
  error: Failure | null = null;
}

/** Something that the tool may call. */
export class Operation {
  uses: string = "";
  tool: string = "";
  name: string = "";
  description: string = "";
  inputSchema: string | null = null;
  outputSchema: string | null = null;
  /** That tool's claim that the operation changes nothing. */
  readOnly: bool = false;
}

function encode(uses: string, args: string): string {
  return new ObjectText().text("uses", uses).raw("with", args).toString();
}

/** Runs an operation, such as "tool.notes.get", and returns its output. */
export function call(call: Call, uses: string, args: string = "{}"): string | null {
  return call.host(importCall, encode(uses, args));
}

/** Runs calls side by side, and returns their results in order. One that fails does not stop the others. */
export function callMany(call: Call, requests: Request[]): Result[] | null {
  const calls = requests.map<string>((request: Request) => encode(request.uses, request.args));
  const reply = call.host(importCallMany, '{"calls":[' + calls.join(",") + "]}");
  if (reply === null) return null;
  return elements(members(reply).get("results")).map<Result>((text: string): Result => {
    const result = members(text);
    if (!result.has("error")) return { output: result.get("output"), error: null };
    return { output: null, error: readFailure(result.get("error")) };
  });
}

/** Lists the operations that the tool may call. */
export function list(call: Call): Operation[] | null {
  const reply = call.host(importList, "{}");
  if (reply === null) return null;
  return elements(members(reply).get("operations")).map<Operation>((text: string): Operation => {
    const fields = members(text);
    return {
      uses: unquote(member(fields, "uses")),
      tool: unquote(member(fields, "tool")),
      name: unquote(member(fields, "name")),
      description: unquote(member(fields, "description")),
      inputSchema: member(fields, "inputSchema"),
      outputSchema: member(fields, "outputSchema"),
      readOnly: member(fields, "readOnly") == "true",
    };
  });
}

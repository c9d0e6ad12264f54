import { JSON } from "json-as";
import { Call, Failure } from "./call";
import { Content } from "./content";
import { parse } from "./parse";
import { members, ObjectText, stringEnd, unquote } from "./text";

/** One thing that a tool can be asked to do. Its methods chain. */
export abstract class Operation {
  private entry: ObjectText = new ObjectText();

  constructor(
    readonly name: string,
    description: string,
  ) {
    this.entry.text("name", name).optional("description", description);
  }

  /** Gives the JSON Schema against which the host checks the arguments. */
  inputSchema(schema: string): Operation {
    this.entry.raw("inputSchema", schema);
    return this;
  }

  /** Gives the JSON Schema against which the host checks the output. */
  outputSchema(schema: string): Operation {
    this.entry.raw("outputSchema", schema);
    return this;
  }

  /** Declares that the operation changes nothing outside the call. */
  readOnly(): Operation {
    this.entry.raw("readOnly", "true");
    return this;
  }

  /** Its entry in the manifest. */
  toString(): string {
    return this.entry.toString();
  }

  abstract run(call: Call, args: string): string | null;
}

class RawOperation extends Operation {
  constructor(
    name: string,
    description: string,
    private handler: (call: Call, args: string) => string | null,
  ) {
    super(name, description);
  }

  run(call: Call, args: string): string | null {
    return this.handler(call, args);
  }
}

class TypedOperation<In, Out> extends Operation {
  constructor(
    name: string,
    description: string,
    private handler: (call: Call, input: In) => Out | null,
  ) {
    super(name, description);
  }

  run(call: Call, args: string): string | null {
    const output = this.handler(call, parse<In>(args));
    return output === null ? null : JSON.stringify<Out>(output);
  }
}

let info = new ObjectText().text("name", "tool");
const operations: Operation[] = [];

/** Sets the tool's name, version and description. */
export function describe(name: string, version: string = "", description: string = ""): void {
  info = new ObjectText().text("name", name).optional("version", version).optional("description", description);
}

/** Registers an operation whose arguments and output are `@json` classes. */
export function handle<In, Out>(
  name: string,
  description: string,
  handler: (call: Call, input: In) => Out | null,
): Operation {
  return register(new TypedOperation<In, Out>(name, description, handler));
}

/** Registers an operation that takes and returns a JSON object as text. */
export function handleRaw(
  name: string,
  description: string,
  handler: (call: Call, args: string) => string | null,
): Operation {
  return register(new RawOperation(name, description, handler));
}

const warmUps: Array<(call: Call) => void> = [];

/**
 * Registers a function that runs once, after all top-level code and before the snapshot. What a library sets up on
 * first use is otherwise set up in every call. Host functions answer it with `denied`.
 */
export function warmUp(warm: (call: Call) => void): void {
  warmUps.push(warm);
}

export function runWarmUps(): void {
  for (let i = 0; i < warmUps.length; i++) warmUps[i](new Call());
}

function register(operation: Operation): Operation {
  operations.push(operation);
  return operation;
}

export function manifest(): string {
  const entries = operations.map<string>((operation: Operation): string => operation.toString());
  return info.toString().slice(0, -1) + ',"operations":[' + entries.join(",") + "]}";
}

/** Answers one request of the host. */
export function answer(request: string): string {
  // The host writes "with" last, so in the usual form it is cut out without being read.
  const start = '{"operation":';
  const between = ',"with":';
  const nameEnd = stringEnd(request, start.length);
  if (request.startsWith(start) && request.startsWith(between, nameEnd)) {
    const name = unquote(request.substring(start.length, nameEnd));
    return dispatch(name, request.substring(nameEnd + between.length, request.length - 1));
  }
  const envelope = members(request);
  return dispatch(unquote(envelope.get("operation")), envelope.get("with"));
}

function dispatch(name: string, args: string): string {
  for (let i = 0; i < operations.length; i++) {
    if (operations[i].name != name) continue;
    const call = new Call();
    const output = operations[i].run(call, args);
    return output === null ? failure(call.error) : success(output, call.content);
  }
  return failure(new Failure("unknown_operation", "no operation is named " + name));
}

function success(output: string, content: Content[]): string {
  if (content.length == 0) return `{"output":${output}}`;
  const blocks = content.map<string>((block: Content): string => block.json);
  return `{"output":${output},"content":[${blocks.join(",")}]}`;
}

function failure(error: Failure | null): string {
  if (error === null) error = new Failure("tool_error", "the handler returned null and set no error");
  const code = error.code.length > 0 ? error.code : "tool_error";
  return `{"error":${new ObjectText().text("code", code).text("message", error.message).toString()}}`;
}

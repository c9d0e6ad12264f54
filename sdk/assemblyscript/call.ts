import { Content } from "./content";
import { member, members, ObjectText, toUTF8, unquote } from "./text";

// @ts-ignore: decorator
@external("wasmtool_v1", "read")
declare function importRead(into: usize): void;

// @ts-ignore: decorator
@external("wasmtool_v1", "log.write")
declare function importLogWrite(request: usize, size: usize): usize;

// @ts-ignore: decorator
@external("wasmtool_v1", "progress.report")
declare function importProgressReport(request: usize, size: usize): usize;

/** The severity of a log message. */
export enum Level {
  Debug,
  Info,
  Warn,
  Error,
}

/** Why a handler or a host function failed. */
export class Failure {
  constructor(
    readonly code: string,
    readonly message: string,
    /** The other tool's own code, when a call of one ended with "tool_error"; or empty. */
    readonly toolCode: string = "",
  ) {}
}

/** Reads the error of a reply. */
export function readFailure(text: string): Failure {
  const error = members(text);
  return new Failure(unquote(member(error, "code")), unquote(member(error, "message")), unquote(member(error, "toolCode")));
}

/**
 * One call of an operation, and the way to the host.
 *
 * AssemblyScript cannot catch exceptions. So whatever fails sets `error` and
 * returns null or false, and a handler that returns null reports that error.
 */
export class Call {
  /** The latest failure. */
  error: Failure | null = null;
  /** The blocks that were attached. */
  readonly content: Content[] = [];

  /** Sets an error with a code of the tool's own, such as "not_found". */
  fail(code: string, message: string): void {
    this.error = new Failure(code, message);
  }

  /** Sets an error that tells the caller to change its arguments. */
  invalidInput(message: string): void {
    this.fail("invalid_input", message);
  }

  /** Sends a message to the host's log. It needs no grant. */
  log(level: Level, message: string): void {
    const name = level == Level.Debug ? "debug" : level == Level.Info ? "info" : level == Level.Warn ? "warn" : "error";
    send(importLogWrite, new ObjectText().text("level", name).text("message", message).toString());
  }

  /** Tells the caller how far the work has come. A total of zero means unknown. */
  progress(done: f64, total: f64 = 0, message: string = ""): void {
    const report = new ObjectText().raw("progress", isFinite(done) ? done.toString() : "0");
    if (total > 0 && isFinite(total)) report.raw("total", total.toString());
    send(importProgressReport, report.optional("message", message).toString());
  }

  /** Adds a content block to the response. It is dropped if the call fails. */
  attach(block: Content): void {
    this.content.push(block);
  }

  /**
   * Sends a JSON object to a function declared with `@external("wasmtool_v1", name)`,
   * and returns the output of its reply as JSON text.
   */
  host(imported: (request: usize, size: usize) => usize, request: string): string | null {
    const reply = readPending(send(imported, request));
    // The host writes the output last, so it is cut out without being read.
    const start = '{"output":';
    if (reply.startsWith(start)) return reply.substring(start.length, reply.length - 1);
    const envelope = members(reply);
    if (!envelope.has("error")) return envelope.get("output");
    this.error = readFailure(envelope.get("error"));
    return null;
  }
}

function send(imported: (request: usize, size: usize) => usize, request: string): usize {
  const bytes = toUTF8(request);
  return imported(changetype<usize>(bytes), bytes.byteLength);
}

export function readPending(size: usize): string {
  const bytes = new ArrayBuffer(<i32>size);
  importRead(changetype<usize>(bytes));
  return String.UTF8.decode(bytes);
}

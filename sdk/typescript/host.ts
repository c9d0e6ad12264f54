import { core } from "#core";

/** A host function's failure, with a code such as "denied". Left uncaught, it fails the call with that code. */
export const HostError = /* @__PURE__ */ (() => core.HostError)();
export type HostError = InstanceType<typeof HostError>;

/** A host function. It blocks until the host replies, and throws a HostError if that fails. */
export interface HostFunction<Request, Output> {
  (request: Request): Output;
  /** The same on JSON text, which keeps every number as it was written. */
  raw(request: string): string;
}

/**
 * Gives a host function, such as an embedder's "host.lookup". Write the name as a string
 * literal: the build looks for these, and the module can call only those that it found.
 */
export function hostFunction<Request = object, Output = unknown>(name: string): HostFunction<Request, Output> {
  const raw = (request: string) => core.callRaw(name, request);
  return Object.assign((request: Request) => core.parse(raw(core.stringify(request))) as Output, { raw });
}

/** Reports how far the call has got. */
export function progress(done: number, total?: number, message?: string): void {
  hostFunction("progress.report")({ progress: done, total, message });
}

/** Reads an environment variable, if it was granted. */
export function env(name: string): string | undefined {
  return core.environment().split("\0").find((entry) => entry.startsWith(name + "="))?.slice(name.length + 1);
}

// The tool's own storage. It needs the kv grant. Writes are kept only if the call succeeds.
import { hostFunction } from "./host.ts";

/** Returns the value of a key, or undefined if it has none. A reviver works as in JSON.parse. */
export function get<Value = unknown>(key: string, reviver?: (key: string, value: unknown) => unknown): Value | undefined {
  const read = hostFunction<object, { value?: Value }>("kv.get");
  return reviver ? JSON.parse(read.raw(JSON.stringify({ key })), reviver).value : read({ key }).value;
}

/** Stores any value that JSON can hold. */
export function set(key: string, value: unknown): void {
  hostFunction("kv.set")({ key, value });
}

/** Deletes a key, which need not exist. */
export function remove(key: string): void {
  hostFunction("kv.delete")({ key });
}

/** Lists keys in byte order. While more is set, ask again with the last key as after. */
export function list(query: { prefix?: string; after?: string } = {}): { keys: string[]; more: boolean } {
  return hostFunction<object, ReturnType<typeof list>>("kv.list")(query);
}

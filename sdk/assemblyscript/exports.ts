// The module's side of the ABI. asconfig.json makes this file an entry.
import { readPending } from "./call";
import { toUTF8 } from "./text";
import { answer, manifest, runWarmUps } from "./tool";

// @ts-ignore: decorator
@external("wasmtool_v1", "respond")
declare function importRespond(response: usize, size: usize): void;

function respond(response: string): void {
  const bytes = toUTF8(response);
  importRespond(changetype<usize>(bytes), bytes.byteLength);
}

export function wasmtool_warm(): void {
  runWarmUps();
  // Every call would otherwise collect the garbage of start-up again.
  __collect();
}

export function wasmtool_describe(): void {
  respond(manifest());
}

export function wasmtool_call(size: usize): void {
  respond(answer(readPending(size)));
}

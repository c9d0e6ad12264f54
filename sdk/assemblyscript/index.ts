// The SDK for writing wasmtool tools in AssemblyScript.
//
// A tool registers its operations in top-level code. The host runs that once,
// takes a snapshot of memory, and starts every call from the snapshot.
import * as catalog from "./catalog";
import * as http from "./http";
import * as kv from "./kv";
import * as tools from "./tools";

export { Call, Failure, Level } from "./call";
export { Content } from "./content";
export { parse } from "./parse";
export { env, now, randomBytes } from "./system";
export { describe, handle, handleRaw, Operation, warmUp } from "./tool";
export { catalog, http, kv, tools };

// The SDK for tools in TypeScript and JavaScript. A tool's code names its operations
// with handle. That code runs once, and each call starts from the memory that it left.
export * as catalog from "./catalog.ts";
export * as content from "./content.ts";
export type { Content } from "./content.ts";
export { env, HostError, hostFunction, progress } from "./host.ts";
export * as http from "./http.ts";
export * as kv from "./kv.ts";
export type { Schema } from "./schema.ts";
export { attach, describe, handle, handleRaw, ToolError, warmUp } from "./tool.ts";
export type { Options } from "./tool.ts";
export * as tools from "./tools.ts";

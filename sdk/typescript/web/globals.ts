// The web's globals that QuickJS lacks. esbuild puts each in the place of its name, so
// a bundle holds only those that its code mentions.
export { AbortController, AbortController as "globalThis.AbortController", AbortSignal, AbortSignal as "globalThis.AbortSignal" } from "./abort.ts";
export { Request, Request as "globalThis.Request", Response, Response as "globalThis.Response" } from "./body.ts";
export { structuredClone, structuredClone as "globalThis.structuredClone" } from "./clone.ts";
export { crypto, crypto as "globalThis.crypto" } from "./crypto.ts";
export { TextDecoder, TextDecoder as "globalThis.TextDecoder", TextEncoder, TextEncoder as "globalThis.TextEncoder" } from "./encoding.ts";
export { fetch, fetch as "globalThis.fetch" } from "./fetch.ts";
export { Headers, Headers as "globalThis.Headers" } from "./headers.ts";
export { URL, URL as "globalThis.URL", URLSearchParams, URLSearchParams as "globalThis.URLSearchParams" } from "./url.ts";

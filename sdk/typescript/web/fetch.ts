import { fromBase64, toBase64 } from "#core";
import { request as send } from "../http.ts";
import { Request, Response, type RequestInit } from "./body.ts";

/** Makes a request through the host, and rejects with a HostError if that fails. It blocks, so a signal counts only beforehand. */
export async function fetch(input: string | URL | Request | globalThis.Request, init?: RequestInit): Promise<Response> {
  // Under the fake host, a Request may be Node's own.
  if (typeof input === "object" && "method" in input && !(input instanceof Request)) {
    input = new Request(input.url, { method: input.method, headers: input.headers, redirect: input.redirect, body: input.body && (await input.text()) });
  }
  const { url, method, headers, content, redirect, signal } = new Request(input, init);
  signal?.throwIfAborted();
  const sent = [...headers];
  const reply = send({
    url: url.replace(/[^!-~]+/g, encodeURI), // as a browser does, for spaces and text beyond ASCII
    method,
    headers: sent.length > 0 ? Object.fromEntries(sent) : undefined,
    body: typeof content === "string" ? content : undefined,
    bodyBase64: content instanceof Uint8Array ? toBase64(content) : undefined,
    followRedirects: redirect === "follow" ? undefined : false,
  });
  if (redirect === "error" && [301, 302, 303, 307, 308].includes(reply.status)) throw new TypeError(`${url} redirects, and redirect is "error"`);

  // The host puts each cookie on a line of its own.
  const received = Object.entries(reply.headers ?? {}).flatMap(([name, values]) => values.split("\n").map((value) => [name, value] as const));
  const body = reply.bodyBase64 === undefined ? reply.body : fromBase64(reply.bodyBase64);
  return Object.assign(new Response(null, { status: reply.status, headers: received }), { url, content: body ?? null });
}

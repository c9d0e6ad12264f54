// Uses the web's globals. The test expects the sandbox to give what Node gives with its own.
import { handle } from "wasmtool-sdk";

const thrown = (work: () => unknown): string => {
  try {
    return `no error: ${work()}`;
  } catch (error) {
    return (error as Error).name;
  }
};

function decodeInPieces(bytes: Uint8Array, size: number): string {
  const decoder = new TextDecoder();
  let text = "";
  for (let at = 0; at < bytes.length; at += size) text += decoder.decode(bytes.subarray(at, at + size), { stream: true });
  return text + decoder.decode();
}

handle("text", {}, () => {
  const bytes = new TextEncoder().encode("\ufeffaé€😀\ud800\ufeff");
  return {
    bytes: [...bytes],
    pieces: [1, 2, 3, 5, 99].map((size) => decodeInPieces(bytes, size)),
    kept: new TextDecoder("UTF8", { ignoreBOM: true }).decode(bytes.buffer),
    into: [0, 2, 5, 7, 99].map((size) => new TextEncoder().encodeInto("aé😀b", new Uint8Array(size))),
    broken: [[97, 255, 98], [0xe2], [0xe2, 97], [0x80, 97]].map((bad) => new TextDecoder().decode(Uint8Array.from(bad))),
    fatal: [[0xc3], [0xed, 0xa0, 0x80], [0xef, 0xbf, 0xbd]].map((bad) => thrown(() => new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.from(bad)))),
    unknown: thrown(() => new TextDecoder("klingon")),
  };
});

handle("objects", {}, async () => {
  const url = new URL("../a b/é?x=1#top", "https://Bücher.example:443/one/two/");
  url.searchParams.append("q", "a &é");
  const headers = new Headers([["B", " 1 "], ["a", "2"], ["b", "3"], ["Set-Cookie", "x"], ["set-cookie", "y"]]);
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal]);
  controller.abort();
  return {
    url: [url, url.host, URL.canParse("no"), thrown(() => new URL("no"))],
    headers: [[...headers], [...headers.keys()], headers.get("b"), headers.get("c"), headers.getSetCookie()],
    form: [...new Request("https://example.com/", { method: "post", body: new URLSearchParams({ a: "b c" }) }).headers],
    response: await new Response('\ufeff{"a":1}', { status: 201 }).clone().json(),
    aborted: thrown(() => signal.throwIfAborted()),
    clone: [...structuredClone(new Map([[1, new Date(0)]]))],
    uuid: /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(globalThis.crypto.randomUUID()),
    random: crypto.getRandomValues(new Uint32Array(8).subarray(4)).some((n) => n > 0),
  };
});

handle("fetch", {}, async () => {
  const response = await globalThis.fetch(new Request("https://example.com/é?q=a b%20", { method: "PUT", body: "é", headers: { A: "b" } }));
  return { ok: response.ok, cookies: response.headers.getSetCookie(), body: await response.json() };
});

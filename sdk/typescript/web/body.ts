// Requests and responses for fetch. A body is held whole: there are no streams.
import { bytesOf } from "./bytes.ts";
import { Headers, type HeadersInit } from "./headers.ts";

type BodyInit = string | ArrayBuffer | ArrayBufferView | URLSearchParams | null;

class Body {
  readonly headers: Headers;
  readonly content: string | Uint8Array | null;

  constructor(body: BodyInit | Uint8Array, headers?: HeadersInit) {
    this.headers = new Headers(headers);
    if (body === null) {
      this.content = null;
    } else if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) {
      this.content = bytesOf(body);
    } else {
      // Naming URLSearchParams would put it in every bundle that uses fetch.
      const isForm = typeof body === "object" && "getAll" in body;
      if (!this.headers.has("content-type")) this.headers.set("content-type", `${isForm ? "application/x-www-form-urlencoded" : "text/plain"};charset=UTF-8`);
      this.content = String(body);
    }
  }

  async text(): Promise<string> {
    if (typeof this.content !== "string") return new TextDecoder().decode(this.content ?? undefined);
    return this.content.startsWith("\ufeff") ? this.content.slice(1) : this.content;
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async bytes(): Promise<Uint8Array> {
    return typeof this.content === "string" ? new TextEncoder().encode(this.content) : new Uint8Array(this.content ?? []);
  }

  async arrayBuffer(): Promise<ArrayBufferLike> {
    return (await this.bytes()).buffer;
  }
}

export interface RequestInit {
  method?: string;
  headers?: HeadersInit;
  body?: BodyInit;
  redirect?: "follow" | "manual" | "error";
  signal?: { throwIfAborted(): void } | null;
}

export class Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly redirect: RequestInit["redirect"];
  readonly signal: RequestInit["signal"];

  constructor(input: string | URL | Request, init: RequestInit = {}) {
    const base = input instanceof Request ? input : undefined;
    super(init.body ?? base?.content ?? null, init.headers ?? base?.headers);
    this.url = base?.url ?? String(input);
    this.method = (init.method ?? base?.method ?? "GET").toUpperCase();
    this.redirect = init.redirect ?? base?.redirect ?? "follow";
    this.signal = init.signal ?? base?.signal;
  }

  clone(): Request {
    return new Request(this);
  }
}

export class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly ok: boolean;
  /** The URL that was asked for, since the host does not say where redirects led. */
  url = "";

  constructor(body: BodyInit = null, init: { status?: number; statusText?: string; headers?: HeadersInit } = {}) {
    super(body, init.headers);
    this.status = init.status ?? 200;
    this.statusText = init.statusText ?? "";
    this.ok = this.status >= 200 && this.status < 300;
  }

  clone(): Response {
    return Object.assign(new Response(this.content, this), { url: this.url });
  }
}

// HTTP as the host offers it. It needs the http grant. Most tools use fetch, which is built on this.
import { hostFunction } from "./host.ts";

export interface Request {
  url: string;
  method?: string;
  headers?: Record<string, string | string[]>;
  body?: string;
  bodyBase64?: string;
  followRedirects?: boolean;
}

/** Header names are in lower case. A body that is not text comes as bodyBase64. */
export interface Reply {
  status: number;
  headers: Record<string, string>;
  body?: string;
  bodyBase64?: string;
}

/** Makes a request. Any status is a reply. */
export function request(message: Request): Reply {
  return hostFunction<Request, Reply>("http.request")(message);
}

// The host's catalog of log patterns. It needs the catalog grant. Fields have the names
// that the built-in catalog tools use.
import { hostFunction } from "./host.ts";

/** Selects patterns. Its filters combine with AND. A time is RFC 3339, or a span such as "7d". */
export interface Query {
  /** Part of the template, in any letter case. */
  query?: string;
  service?: string;
  verdict?: "known" | "unknown" | "spike";
  rule_name?: string;
  tag?: string;
  since?: string;
  until?: string;
  first_seen_since?: string;
  order_by?: "count_desc" | "last_seen_desc" | "first_seen_desc";
  /** 20 by default, at most 100. */
  limit?: number;
  /** The next_cursor of the page before, with the same filters and order. */
  cursor?: string;
  /** Asks what to try instead, if nothing matches. */
  hint?: boolean;
}

/** One kind of log message. */
export interface Pattern {
  id: string;
  template: string;
  service: string;
  source: string;
  rule_name: string;
  verdict: string;
  tags: string[];
  count: number;
  baseline: number;
  first_seen: string;
  last_seen: string;
}

/** A source of log messages. */
export interface Service {
  name: string;
  first_seen: string;
  pattern_count: number;
}

/** One page of matches. next_cursor is there while more follow. */
export interface Page {
  total_matched: number;
  next_cursor?: string;
}

/** Returns a page of the patterns that match a query. */
export function search(query: Query = {}): Page & { patterns: Pattern[]; hint?: string } {
  return hostFunction<Query, ReturnType<typeof search>>("catalog.search")(query);
}

/** Returns the patterns whose templates a line fits, the best fit first: 3 by default, at most 20. */
export function matchLine(line: string, options: { service?: string; limit?: number } = {}): Pattern[] {
  return hostFunction<object, { patterns: Pattern[] }>("catalog.match")({ line, ...options }).patterns;
}

/** Returns the pattern with that id, if there is one. */
export function get(id: string): Pattern | undefined {
  return hostFunction<object, { pattern?: Pattern }>("catalog.get")({ id }).pattern;
}

/** Returns the service with that name, in any letter case, or else all services. */
export function services(name?: string): Service[] {
  return hostFunction<object, { services: Service[] }>("catalog.services")({ name }).services;
}

/** Returns a page of the services whose names contain the query. */
export function listServices(query: Pick<Query, "query" | "limit" | "cursor"> = {}): Page & { services: Service[] } {
  return hostFunction<Query, ReturnType<typeof listServices>>("catalog.list_services")(query);
}

// The host's catalog of log patterns. It needs the catalog grant.
import { JSON } from "json-as";
import { Call } from "./call";
import { parse } from "./parse";
import { members, ObjectText } from "./text";

// @ts-ignore: decorator
@external("wasmtool_v1", "catalog.search")
declare function importSearch(request: usize, size: usize): usize;

// @ts-ignore: decorator
@external("wasmtool_v1", "catalog.get")
declare function importGet(request: usize, size: usize): usize;

// @ts-ignore: decorator
@external("wasmtool_v1", "catalog.services")
declare function importServices(request: usize, size: usize): usize;

// @ts-ignore: decorator
@external("wasmtool_v1", "catalog.match")
declare function importMatch(request: usize, size: usize): usize;

// @ts-ignore: decorator
@external("wasmtool_v1", "catalog.list_services")
declare function importListServices(request: usize, size: usize): usize;

/** Selects patterns. Its filters combine with AND, and an empty one is off. */
export class Query {
  /** Part of the template, in any letter case. */
  text: string = "";
  /** The whole name, in any letter case. */
  service: string = "";
  /** known, unknown or spike. */
  verdict: string = "";
  ruleName: string = "";
  /** Last seen since an RFC 3339 time, or within a span such as 7d. */
  since: string = "";
  /** count_desc (the default), last_seen_desc or first_seen_desc. */
  orderBy: string = "";
  /** 20 by default, at most 100. */
  limit: i32 = 0;
  /** Last seen before this time. Written as since is. */
  until: string = "";
  /** First seen at or after this time. Written as since is. */
  firstSeenSince: string = "";
  /** An exact tag. */
  tag: string = "";
  /** The nextCursor of the page before, with the same filters and order. */
  cursor: string = "";
  /** Asks for the page's hint. */
  hint: bool = false;
}

/** One kind of log message. Its times are RFC 3339 in UTC. */
@json
export class Pattern {
  id: string = "";
  template: string = "";
  service: string = "";
  source: string = "";
  @alias("rule_name") ruleName: string = "";
  /** Empty counts as unknown. */
  verdict: string = "";
  tags: string[] = [];
  count: i64 = 0;
  baseline: f64 = 0;
  @alias("first_seen") firstSeen: string = "";
  @alias("last_seen") lastSeen: string = "";
}

/** One page of the patterns that match a query. */
@json
export class Page {
  @alias("total_matched") totalMatched: i64 = 0;
  patterns: Pattern[] = [];
  /** Empty on the last page. */
  @alias("next_cursor") nextCursor: string = "";
  /** If asked for and nothing matches, what to try instead. */
  hint: string = "";
  /** How old the answer is, if the host serves a copy of a database. */
  @alias("age_seconds") ageSeconds: i64 = 0;
}

/** A source of log messages. */
@json
export class Service {
  name: string = "";
  @alias("first_seen") firstSeen: string = "";
  @alias("pattern_count") patternCount: i64 = 0;
}

/** One page of the services that match a query, by name. */
@json
export class ServicePage {
  @alias("total_matched") totalMatched: i64 = 0;
  services: Service[] = [];
  /** Empty on the last page. */
  @alias("next_cursor") nextCursor: string = "";
}

/** The answer of get. */
export class Lookup {
  /** Null if no pattern has the id. */
  pattern: Pattern | null = null;
}

/** Returns the patterns that match a query. */
export function search(call: Call, query: Query): Page | null {
  const request = new ObjectText().optional("query", query.text).optional("service", query.service);
  request.optional("verdict", query.verdict).optional("rule_name", query.ruleName);
  request.optional("since", query.since).optional("order_by", query.orderBy);
  request.optional("until", query.until).optional("first_seen_since", query.firstSeenSince);
  request.optional("tag", query.tag).optional("cursor", query.cursor);
  if (query.hint) request.raw("hint", "true");
  if (query.limit != 0) request.raw("limit", query.limit.toString());
  const reply = call.host(importSearch, request.toString());
  return reply === null ? null : parse<Page>(reply);
}

/** Returns the patterns whose templates a line fits, the best fit first: 3 by default, at most 20. */
export function matchLine(call: Call, line: string, service: string = "", limit: i32 = 0): Pattern[] | null {
  const request = new ObjectText().text("line", line).optional("service", service);
  if (limit != 0) request.raw("limit", limit.toString());
  const reply = call.host(importMatch, request.toString());
  return reply === null ? null : parse<Pattern[]>(members(reply).get("patterns"));
}

/** Returns a page of the services whose names contain the text: 20 by default, at most 100. */
export function listServices(call: Call, text: string = "", limit: i32 = 0, cursor: string = ""): ServicePage | null {
  const request = new ObjectText().optional("query", text).optional("cursor", cursor);
  if (limit != 0) request.raw("limit", limit.toString());
  const reply = call.host(importListServices, request.toString());
  return reply === null ? null : parse<ServicePage>(reply);
}

/** Looks for the pattern with that id. */
export function get(call: Call, id: string): Lookup | null {
  const reply = call.host(importGet, new ObjectText().text("id", id).toString());
  if (reply === null) return null;
  const fields = members(reply);
  return { pattern: fields.get("found") == "true" ? parse<Pattern>(fields.get("pattern")) : null };
}

/** Returns the service with that name, in any letter case, or else all services. */
export function services(call: Call, name: string = ""): Service[] | null {
  const reply = call.host(importServices, new ObjectText().optional("name", name).toString());
  return reply === null ? null : parse<Service[]>(members(reply).get("services"));
}

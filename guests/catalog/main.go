// Command catalog is the built-in tool of that name: read-only views of
// the log pattern catalog. The host filters and orders; this module owns the
// arguments, their defaults and the shape of the output.
package main

import tool "github.com/wasmtool/wasmtool/sdk/go"

func init() {
	tool.Describe(tool.Info{Name: "catalog", Description: "Read-only questions about the catalog of learned log patterns."})
	handle("pattern_search", patternSearch, searchSchema,
		"Finds log patterns by text, service, verdict, rule, tag or time: what is frequent, what is active, what is new. "+
			"For a raw log line, use pattern_match. Filters combine with AND; with none it lists the most frequent patterns. "+
			"While next_cursor is present more follow: pass it as cursor, with the same other arguments. With no match, read hint. "+
			"The catalog holds totals and stored labels, not current rates, so an empty list does not show that all is well.")
	handle("pattern_match", patternMatch, matchSchema,
		"Finds the patterns that one raw log line belongs to, the best fit first. Use it to see whether a line has been "+
			"seen or classified before. Pass the line as it was logged, with its values and any header. If found is false, no template fits it.")
	handle("pattern_history", patternHistory, historySchema,
		"Returns the whole record of one log pattern: its template, verdict, count, baseline, and when it was first "+
			"and last seen. Use it when you have a pattern id; to find one, use pattern_search.")
	handle("describe_service", describeService, serviceSchema,
		"Summarises one service: when it was first seen, how many log patterns it has, and the most frequent of them. "+
			"Use it for an overview of a service that you can name; to filter its patterns, use pattern_search.")
	handle("list_services", listServices, listSchema,
		"Lists the services by name, each with its number of log patterns and when it was first seen. Use it to learn how a service "+
			"is spelt. While next_cursor is present more follow: pass it as cursor, with the same query.")
}

func main() {}

func handle(name string, handler func(*tool.Call, []byte) ([]byte, error), schema, description string) {
	tool.HandleRaw(name, description, handler, tool.ReadOnly(), tool.InputSchema(schema))
}

const searchSchema = `{"type":"object","additionalProperties":false,"properties":{
"query":{"type":"string","description":"Text that the template contains, in any letter case. No wildcards or regular expressions. Templates hold <*> in place of ids, numbers and addresses, so search for the fixed words of a message, or give a whole line to pattern_match."},
"service":{"type":"string","description":"The whole name of a service, in any letter case."},
"verdict":{"type":"string","enum":["known","unknown","spike"],"description":"A stored label. known: accepted as normal. unknown: not yet classified. spike: an operator labelled it so; nothing measures spikes, and many catalogs have no such label."},
"rule_name":{"type":"string","description":"The exact name of the rule that matched the pattern; letter case matters."},
"since":{"type":"string","description":"Only patterns last seen at or after an RFC 3339 time, such as 2026-03-01T00:00:00Z, or within a span, such as 24h or 7d."},
"until":{"type":"string","description":"Only patterns last seen before this time, or longer ago than this span: those that have gone quiet. Written as since is."},
"first_seen_since":{"type":"string","description":"Only patterns first seen at or after this time, or within this span: those that are new. Written as since is."},
"tag":{"type":"string","description":"Only patterns with exactly this tag; letter case matters."},
"cursor":{"type":"string","description":"The next_cursor of the page before, unchanged. Keep the other arguments as they were."},
"order_by":{"type":"string","enum":["count_desc","last_seen_desc","first_seen_desc"],"description":"count_desc (the default): most frequent first. last_seen_desc: most recently active first. first_seen_desc: newest first."},
"limit":{"type":"integer","description":"How many patterns to return: 20 by default, and never more than 100."}}}`

const matchSchema = `{"type":"object","additionalProperties":false,"required":["line"],"properties":{
"line":{"type":"string","minLength":1,"description":"One log line, to its end, of at most 64 KiB. A time, host or level before the message does no harm."},
"service":{"type":"string","description":"Only patterns of this service: its whole name, in any letter case."},
"limit":{"type":"integer","description":"How many patterns to return: 3 by default, and never more than 20."}}}`

const listSchema = `{"type":"object","additionalProperties":false,"properties":{
"query":{"type":"string","description":"Text that the name contains, in any letter case."},
"cursor":{"type":"string","description":"The next_cursor of the page before, unchanged."},
"limit":{"type":"integer","description":"How many services to return: 20 by default, and never more than 100."}}}`

const historySchema = `{"type":"object","additionalProperties":false,"required":["pattern_id"],"properties":{
"pattern_id":{"type":"string","minLength":1,"description":"The id of a pattern, as pattern_search or describe_service gives it."}}}`

const serviceSchema = `{"type":"object","additionalProperties":false,"required":["service"],"properties":{
"service":{"type":"string","minLength":1,"description":"The whole name of the service, in any letter case."},
"top_patterns":{"type":"integer","description":"How many of its most frequent patterns to list: 5 by default, and never more than 20."}}}`

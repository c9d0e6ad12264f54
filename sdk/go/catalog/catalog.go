// Package catalog lets a tool read the host's catalog of log patterns. The tool
// needs the catalog grant; without it each function fails with denied.
package catalog

import (
	"time"

	tool "github.com/wasmtool/wasmtool/sdk/go"
)

// Query selects patterns. Its filters combine with AND, and an empty one is off.
type Query struct {
	Text     string `json:"query,omitempty"`     // part of the template, in any letter case
	Service  string `json:"service,omitempty"`   // the whole name, in any letter case
	Verdict  string `json:"verdict,omitempty"`   // known, unknown or spike
	RuleName string `json:"rule_name,omitempty"` // exact
	Since    string `json:"since,omitempty"`     // last seen since an RFC 3339 time, or within a span such as 7d
	OrderBy  string `json:"order_by,omitempty"`  // count_desc (the default), last_seen_desc or first_seen_desc
	Limit    int    `json:"limit,omitempty"`     // 20 by default, at most 100

	Until          string `json:"until,omitempty"`            // last seen before; written as Since is
	FirstSeenSince string `json:"first_seen_since,omitempty"` // first seen at or after; written as Since is
	Tag            string `json:"tag,omitempty"`              // exact
	Cursor         string `json:"cursor,omitempty"`           // the NextCursor of the page before, with the same filters and order
	Hint           bool   `json:"hint,omitempty"`             // asks for Page.Hint
}

// Page is one page of the patterns that match a query.
type Page struct {
	TotalMatched int       `json:"total_matched"`
	Patterns     []Pattern `json:"patterns"`
	NextCursor   string    `json:"next_cursor,omitempty"` // empty on the last page
	Hint         string    `json:"hint,omitempty"`        // if asked for and nothing matches, what to try instead
	// AgeSeconds is how old the answer is, if the host serves a copy of a database.
	AgeSeconds int `json:"age_seconds,omitempty"`
}

// MatchQuery asks which patterns a log line belongs to.
type MatchQuery struct {
	Line    string `json:"line"`              // as it was logged, with or without a header
	Service string `json:"service,omitempty"` // the whole name, in any letter case
	Limit   int    `json:"limit,omitempty"`   // 3 by default, at most 20
}

// ServiceQuery selects a page of services.
type ServiceQuery struct {
	Text   string `json:"query,omitempty"`  // part of the name, in any letter case
	Limit  int    `json:"limit,omitempty"`  // 20 by default, at most 100
	Cursor string `json:"cursor,omitempty"` // the NextCursor of the page before, with the same Text
}

// ServicePage is one page of the services that match a query, by name.
type ServicePage struct {
	TotalMatched int       `json:"total_matched"`
	Services     []Service `json:"services"`
	NextCursor   string    `json:"next_cursor,omitempty"` // empty on the last page
}

// Pattern is one kind of log message.
type Pattern struct {
	ID        string    `json:"id"`
	Template  string    `json:"template"`
	Service   string    `json:"service,omitempty"`
	Source    string    `json:"source,omitempty"`
	RuleName  string    `json:"rule_name,omitempty"`
	Verdict   string    `json:"verdict,omitempty"` // empty counts as unknown
	Tags      []string  `json:"tags,omitempty"`
	Count     int64     `json:"count"`
	Baseline  float64   `json:"baseline"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
}

// Service is a source of log messages.
type Service struct {
	Name         string    `json:"name"`
	FirstSeen    time.Time `json:"first_seen"`
	PatternCount int       `json:"pattern_count"`
}

// Search returns the patterns that match q.
func Search(c *tool.Call, q Query) (Page, error) { return tool.Invoke[Page](c, search, q) }

// Match returns the patterns whose templates a line fits, the best fit first.
func Match(c *tool.Call, q MatchQuery) ([]Pattern, error) {
	page, err := tool.Invoke[Page](c, match, q)
	return page.Patterns, err
}

// ListServices returns a page of the services that match q.
func ListServices(c *tool.Call, q ServiceQuery) (ServicePage, error) {
	return tool.Invoke[ServicePage](c, listServices, q)
}

// Get returns the pattern with that id, and whether there is one.
func Get(c *tool.Call, id string) (Pattern, bool, error) {
	reply, err := tool.Invoke[struct {
		Found   bool    `json:"found"`
		Pattern Pattern `json:"pattern"`
	}](c, get, map[string]string{"id": id})
	return reply.Pattern, reply.Found, err
}

// Services returns the service with that name, in any letter case, or all
// services if the name is empty.
func Services(c *tool.Call, name string) ([]Service, error) {
	reply, err := tool.Invoke[struct {
		Services []Service `json:"services"`
	}](c, services, struct {
		Name string `json:"name,omitempty"`
	}{name})
	return reply.Services, err
}

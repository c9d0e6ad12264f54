package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

// Search implements [catalog.Reader].
func (c *Catalog) Search(ctx context.Context, query catalog.Query) (catalog.Page, error) {
	if last := c.copy.Load(); last != nil {
		return last.index.Search(ctx, query)
	}
	s := &statement{}
	page, err := c.page(ctx, s, s.matching(query), query, nil)
	return page, c.pool.Report(ctx, err)
}

// Get implements [catalog.Reader].
func (c *Catalog) Get(ctx context.Context, scope catalog.Scope, id string) ([]catalog.Pattern, error) {
	if last := c.copy.Load(); last != nil {
		return last.index.Get(ctx, scope, id)
	}
	s, query := &statement{}, catalog.Query{Scope: scope}
	page, err := c.page(ctx, s, s.matching(query)+" AND "+s.oneOf("p.id", id), query, nil)
	return page.Patterns, c.pool.Report(ctx, err)
}

// What belongs to the row p of vs_patterns: its rows l of vs_logs, and its tags.
const (
	ofLogs  = " FROM vs_logs l WHERE (l.org_id, l.pattern_id) = (p.org_id, p.id)"
	tagsSQL = "jsonb_array_elements_text(CASE jsonb_typeof(p.tags) WHEN 'array' THEN p.tags END) tag"
)

// bindRoundedUp binds a time for < or >=. Stored times are whole microseconds, so
// rounding up loses no match and adds none.
func (s *statement) bindRoundedUp(t time.Time) string {
	return s.bind(t.Add(time.Microsecond-1).Truncate(time.Microsecond).UTC(), "timestamptz")
}

// after is the condition that a row of matches comes after a position.
func (s *statement) after(order catalog.Order, at *catalogquery.Position) string {
	if at == nil {
		return "true"
	}
	var rank string
	if order == catalog.FirstSeenDesc || order == catalog.LastSeenDesc {
		if rank = s.bindRoundedUp(at.Time); at.Time.Nanosecond()%1000 != 0 {
			return "rank < " + rank // a position from a file, with which no row can tie
		}
	} else {
		rank = s.bind(at.Count, "bigint")
	}
	text := func(value string) string { // the server would refuse what no column can hold
		value, _, _ = strings.Cut(strings.ToValidUTF8(value, ""), "\x00")
		return s.bind(value, "text")
	}
	return "rank < " + rank + " OR rank = " + rank + " AND (" + identitySQL + ") > (" + text(at.ID) + ", " + text(at.Org) + ")"
}

// identitySQL breaks ties as catalog.Order does.
const identitySQL = `id COLLATE "C", coalesce(nullif(org_id, ''), 'default') COLLATE "C"`

// matching is the condition that the row p of vs_patterns meets a query.
func (s *statement) matching(q catalog.Query) string {
	const (
		logOfP = "SELECT" + ofLogs
		// spaces are what strings.TrimSpace removes.
		spaces = "\t\n\v\f\r \u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
	)
	condition := "p.kind = 'log' AND NOT p.deleted AND " + s.within(q.Scope, q.Service, "p.org_id", "p.service")
	if q.Verdict != "" {
		verdict := "coalesce(nullif(btrim(p.verdict, " + s.bind(spaces, "text") + "), ''), 'unknown')"
		condition += " AND " + s.oneOfFolded(verdict, q.Verdict)
	}
	if !q.Since.IsZero() {
		condition += " AND EXISTS (" + logOfP + " AND l.last_seen >= " + s.bindRoundedUp(q.Since) + ")"
	}
	var ofFirstLog string
	if q.RuleName != "" {
		ofFirstLog += " AND " + s.oneOf("l.rule_name", q.RuleName)
	}
	if q.Text != "" {
		ofFirstLog += " AND " + s.contains("l.template", q.Text)
	}
	if ofFirstLog != "" {
		condition += " AND EXISTS (" + logOfP + ofFirstLog + ` AND NOT EXISTS (SELECT FROM vs_logs e
			WHERE (e.org_id, e.pattern_id) = (l.org_id, l.pattern_id) AND e.instance_index < l.instance_index))`
	}
	return condition
}

// representable keeps a time, which may be infinite, within what RFC 3339 can write.
func representable(time string) string {
	return "least(greatest(" + time + ", '0001-01-01 00:00Z BC'), '9999-12-31 23:59:59.999999Z')"
}

// pageSQL finds the matches once, for both the page and the totals. The row of a
// total has no id. Only the patterns on the page have their details read.
var pageSQL = `
WITH matches AS MATERIALIZED (
	SELECT p.org_id, p.id, coalesce(p.service, '') AS service, %[2]s AS rank
	FROM vs_patterns p JOIN vs_logs l ON (l.org_id, l.pattern_id) = (p.org_id, p.id)
	WHERE %[1]s
	GROUP BY p.org_id, p.id, p.service
), page AS (
	SELECT * FROM matches WHERE %[4]s
	ORDER BY rank DESC, ` + identitySQL + `
	LIMIT nullif(%[3]s, 0)
)
SELECT page.id, page.org_id, page.service, sums.count, head.template, coalesce(head.source, ''), coalesce(head.rule_name, ''),
	coalesce(p.verdict, ''), sums.baseline, sums.first_seen, sums.last_seen,
	ARRAY (SELECT tag FROM ` + tagsSQL + ` WHERE tag IS NOT NULL)
FROM page JOIN vs_patterns p USING (org_id, id),
	LATERAL (
		SELECT ` + countSQL + ` AS count, sum(l.baseline_frequency ORDER BY l.instance_index) AS baseline,
			` + firstSeenSQL + ` AS first_seen, ` + lastSeenSQL + ` AS last_seen
		FROM vs_logs l WHERE (l.org_id, l.pattern_id) = (page.org_id, page.id)) sums,
	LATERAL (
		SELECT l.template, l.source, l.rule_name
		FROM vs_logs l WHERE (l.org_id, l.pattern_id) = (page.org_id, page.id) ORDER BY l.instance_index LIMIT 1) head
UNION ALL
SELECT NULL, org_id, service, count(*), '', '', '', '', 0, 'epoch', 'epoch', NULL FROM matches GROUP BY org_id, service`

// What a pattern has of all its rows l in vs_logs.
var (
	countSQL     = "least(greatest(sum(l.count), -9223372036854775808), 9223372036854775807)::bigint"
	firstSeenSQL = representable("min(l.first_seen)")
	lastSeenSQL  = representable("max(l.last_seen)")
)

func (c *Catalog) page(ctx context.Context, s *statement, condition string, q catalog.Query, after *catalogquery.Position) (catalog.Page, error) {
	rank := countSQL
	switch q.Order {
	case catalog.FirstSeenDesc:
		rank = firstSeenSQL
	case catalog.LastSeenDesc:
		rank = lastSeenSQL
	}
	s.sql = fmt.Sprintf(pageSQL, condition, rank, s.bind(max(q.Limit, 0), "bigint"), s.after(q.Order, after))

	type pageRow struct {
		id *string
		catalog.Pattern
	}
	rows, err := read(ctx, c, s, func(row pgx.CollectableRow) (r pageRow, err error) {
		err = row.Scan(&r.id, &r.Org, &r.Service, &r.Count, &r.Template, &r.Source, &r.RuleName,
			&r.Verdict, &r.Baseline, &r.FirstSeen, &r.LastSeen, &r.Tags)
		return r, err
	})
	var page catalog.Page
	for _, r := range rows {
		if r.id == nil {
			page.Totals = append(page.Totals, catalog.Total{Org: r.Org, Service: r.Service, Count: int(r.Count)})
		} else {
			r.ID = *r.id
			page.Patterns = append(page.Patterns, r.Pattern)
		}
	}
	return page, err
}

// servicesSQL takes a service's first_seen from its entry, else from its oldest
// pattern. Go's zero time, which the tables do hold, means that it is not known.
var servicesSQL = `
SELECT name, org_id, bool_or(listed), count(*) FILTER (WHERE NOT listed),
	coalesce(min(nullif(first_seen, zero)) FILTER (WHERE listed), min(nullif(first_seen, zero)), zero)
FROM (
	SELECT v.name, v.org_id, true AS listed, ` + representable("v.first_seen") + ` AS first_seen
	FROM vs_services v WHERE NOT v.deleted AND %s
	UNION ALL
	SELECT p.service, p.org_id, false, ` + firstSeenSQL + `
	FROM vs_patterns p JOIN vs_logs l ON (l.org_id, l.pattern_id) = (p.org_id, p.id)
	WHERE %s GROUP BY p.org_id, p.id, p.service
) entries, CAST('0001-01-01 00:00Z' AS timestamptz) zero
WHERE name <> ''
GROUP BY name, org_id, zero`

// Services implements [catalog.Reader].
func (c *Catalog) Services(ctx context.Context, scope catalog.Scope, name string) ([]catalog.Service, error) {
	if last := c.copy.Load(); last != nil {
		return last.index.Services(ctx, scope, name)
	}
	services, err := c.services(ctx, scope, name)
	return services, c.pool.Report(ctx, err)
}

func (c *Catalog) services(ctx context.Context, scope catalog.Scope, name string) ([]catalog.Service, error) {
	s := &statement{}
	s.sql = fmt.Sprintf(servicesSQL, s.within(scope, name, "v.org_id", "v.name"), s.matching(catalog.Query{Scope: scope, Service: name}))
	return read(ctx, c, s, func(row pgx.CollectableRow) (v catalog.Service, err error) {
		err = row.Scan(&v.Name, &v.Org, &v.Listed, &v.PatternCount, &v.FirstSeen)
		return v, err
	})
}

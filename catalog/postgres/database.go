package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wasmtool/wasmtool/catalog"
	"github.com/wasmtool/wasmtool/internal/catalogquery"
)

func init() {
	catalogquery.DatabaseOf = func(reader any) any {
		if c, ok := reader.(*Catalog); ok {
			return database{c}
		}
		return nil
	}
}

// database does in SQL what the host would otherwise do by reading every pattern.
// Package catalog describes its methods, in its interface of the same name.
type database struct{ c *Catalog }

func (d database) Copy() (*catalog.Index, time.Time) {
	if last := d.c.copy.Load(); last != nil {
		return last.index, last.readAt
	}
	return nil, time.Time{}
}

func (d database) Select(ctx context.Context, q catalog.Query, extras catalogquery.Extras) (catalog.Page, error) {
	s := &statement{}
	condition := s.matching(q)
	if extras.Until != nil {
		condition += " AND (SELECT " + lastSeenSQL + ofLogs + ") < " + s.bindRoundedUp(*extras.Until)
	}
	if !extras.FirstSeenSince.IsZero() {
		condition += " AND (SELECT " + firstSeenSQL + ofLogs + ") >= " + s.bindRoundedUp(extras.FirstSeenSince)
	}
	if extras.Tag != "" {
		condition += " AND EXISTS (SELECT FROM " + tagsSQL + " WHERE " + s.oneOf("tag", extras.Tag) + ")"
	}
	page, err := d.c.page(ctx, s, condition, q, extras.After)
	return page, d.c.pool.Report(ctx, err)
}

// Candidates drops a template if the line lacks one of its fixed pieces. It
// keeps all that have a redaction mark or go beyond printable ASCII, since only
// the host knows what their fixed pieces are.
func (d database) Candidates(ctx context.Context, q catalog.Query, line string) ([]catalog.Pattern, error) {
	s := &statement{}
	condition := s.matching(q) + ` AND EXISTS (SELECT ` + ofLogs + ` AND CASE
		WHEN l.template COLLATE "C" ~ '[^ -~]|<REDACTED:' THEN true
		ELSE NOT EXISTS (SELECT FROM unnest(string_to_array(replace(l.template COLLATE "C", ' ', ''), '<*>')) piece
			WHERE strpos(` + s.bind(line, "text") + `, piece) = 0) END)`
	page, err := d.c.page(ctx, s, condition, q, nil)
	return page.Patterns, d.c.pool.Report(ctx, err)
}

func (d database) RuleNames(ctx context.Context, scope catalog.Scope) ([]string, error) {
	s := &statement{}
	s.sql = `SELECT DISTINCT coalesce(head.rule_name, '') FROM vs_patterns p,
		LATERAL (SELECT l.rule_name` + ofLogs + ` ORDER BY l.instance_index LIMIT 1) head
		WHERE ` + s.matching(catalog.Query{Scope: scope})
	names, err := read(ctx, d.c, s, pgx.RowTo[string])
	return names, d.c.pool.Report(ctx, err)
}

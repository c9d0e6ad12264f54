package catalog

import (
	"cmp"
	"context"
	"fmt"
)

// NewIndex indexes patterns from a source that is not a file, with the limits
// and the rules of one. Of the services it keeps those that are Listed, and
// counts their patterns itself. It holds on to neither slice.
func NewIndex(ctx context.Context, patterns []Pattern, services []Service) (*Index, error) {
	s, size := &store{}, int64(0)
	var d draft
	for i := range patterns {
		p := &patterns[i]
		if p.ID == "" {
			return nil, fmt.Errorf("catalog: pattern %d has no id", i+1)
		}
		d.reset(0) // there are no lines
		d.id, d.template = append(d.id, p.ID...), append(d.template, p.Template...)
		for _, tag := range p.Tags {
			d.addTag([]byte(tag))
		}
		length := len(d.id) + len(d.template) + len(d.tags)
		for which, value := range [labelCount]string{
			orgLabel: orgOrDefault(p.Org), serviceLabel: p.Service, sourceLabel: p.Source, ruleLabel: p.RuleName, verdictLabel: p.Verdict,
		} {
			d.labels[which], length = append(d.labels[which], value...), length+len(value)
		}
		if size += int64(length); size > maxFileBytes || length > maxRecordBytes || i == maxPatterns {
			return nil, fmt.Errorf("catalog: pattern %s is past what memory may hold: %d patterns, %d MiB each and %d GiB in all",
				quote(p.ID), maxPatterns, maxRecordBytes>>20, maxFileBytes>>30)
		}
		d.count, d.baseline, d.firstSeen, d.lastSeen = p.Count, p.Baseline, p.FirstSeen, p.LastSeen
		s.add(&d)
	}
	var listed []Service
	for _, service := range services {
		if service.Listed {
			service.Org, service.PatternCount = orgOrDefault(service.Org), 0
			listed = append(listed, service)
		}
	}
	index, err := newIndex(ctx, s, listed)
	if err != nil {
		return nil, fmt.Errorf("catalog: %w", cmp.Or(ctx.Err(), err))
	}
	return index, nil
}

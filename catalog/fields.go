package catalog

import (
	"fmt"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// pattern reads one pattern into the store. Its key, if it has one, only serves
// to name it in a message: its own id counts.
func (p *parser) pattern(key []byte) error {
	if !p.at("{") && key == nil {
		return p.unexpected("a pattern, which is an object with an id")
	}
	d := &p.draft
	d.reset(p.line())
	err := p.fields(p.field)
	switch {
	case err != nil:
	case len(d.id) == 0:
		err = fmt.Errorf(`"id" is missing or empty in the pattern that starts on line %d`, d.line)
	case p.store.size == maxPatterns:
		return fmt.Errorf("the catalog is over the limit of %d patterns", maxPatterns)
	default:
		if len(d.labels[orgLabel]) == 0 {
			d.labels[orgLabel] = append(d.labels[orgLabel], DefaultOrg...)
		}
		p.store.add(d)
		return nil
	}
	if len(d.id) > 0 {
		key = d.id
	}
	if len(key) == 0 {
		return err
	}
	return fmt.Errorf("pattern %s: %w", quote(string(key)), err)
}

// field reads one member of a pattern into the draft. Unknown keys are ignored.
func (p *parser) field(key, value []byte) (err error) {
	switch d := &p.draft; string(key) {
	case "id":
		err = readName(&d.id, value)
	case "template":
		err = readName(&d.template, value)
	case "org_id":
		err = readName(&d.labels[orgLabel], value)
	case "service":
		err = readName(&d.labels[serviceLabel], value)
	case "source":
		err = readName(&d.labels[sourceLabel], value)
	case "rule_name":
		err = readName(&d.labels[ruleLabel], value)
	case "verdict":
		err = readName(&d.labels[verdictLabel], value)
	case "tags":
		err = p.tags(value)
	case "count":
		err = readNumber(&d.count, value, parseWhole)
	case "baseline_frequency":
		err = readNumber(&d.baseline, value, parseFloat)
	case "first_seen":
		err = readTime(&d.firstSeen, value)
	case "last_seen":
		err = readTime(&d.lastSeen, value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func (p *parser) tags(list []byte) error {
	if list[0] != '[' {
		return mismatch("a list", list)
	}
	p.tagSpans = jsonscan.Spans(p.tagSpans, list)
	for _, span := range p.tagSpans[1:] {
		if value := span.In(list); value[0] == '"' {
			p.draft.addTag(jsonscan.Unquote(value))
		} else if !isNull(value) {
			p.pos += int(span.Start)
			return mismatch("a string", value)
		}
	}
	return nil
}

func (p *parser) service(name []byte) error {
	if len(p.listed) == maxServices {
		return fmt.Errorf("the catalog is over the limit of %d services", maxServices)
	}
	service := Service{Name: string(name), Listed: true}
	var org []byte
	field := func(key, value []byte) error {
		switch string(key) {
		case "first_seen":
			return readTime(&service.FirstSeen, value)
		case "org_id":
			return readName(&org, value)
		}
		return nil
	}
	if !p.accept("null") {
		if err := p.fields(field); err != nil {
			return fmt.Errorf("service %s: %w", quote(service.Name), err)
		}
	}
	service.Org = orgOrDefault(string(org))
	p.listed = append(p.listed, service)
	return nil
}

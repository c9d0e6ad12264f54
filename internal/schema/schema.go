// Package schema checks JSON documents against JSON Schemas, and repairs the
// slips whose meaning is certain.
//
// Both the schema and the document come from strangers. The established
// validators cannot be cancelled or held to a budget, work on decoded trees, do
// not repair, and compile their meta-schemas when a program starts. So this
// package has its own validator, and its tests hold it to the answers of
// github.com/santhosh-tekuri/jsonschema.
//
// [Compile] turns a schema into a graph of nodes and refuses one that is too
// large or circular. One walk over that graph then serves three purposes: to
// answer yes or no, to describe what is wrong, and to note repairs. Every step
// of the walk is charged to a budget that grows with the document.
package schema

import (
	"bytes"
	"context"
	"errors"
	"slices"
)

// ErrTooCostly means that a check was given up, so nothing is known about the document.
var ErrTooCostly = errors.New("checking this value against the schema takes too much work; send a smaller or flatter value, or simplify the schema")

// Schema is a compiled schema, safe for concurrent use. A nil *Schema accepts everything.
type Schema struct {
	source   document
	root     *node
	dynamic  bool // some reference depends on the path by which it is reached
	patterns map[string]*pattern
	warnings []string
}

// Skips reports whether the schema has this pattern, and does not check it.
func (s *Schema) Skips(pattern string) bool {
	return s != nil && s.patterns[pattern] != nil && s.patterns[pattern].program == nil
}

// Warnings names the parts of the schema that go unchecked.
func (s *Schema) Warnings() []string {
	if s == nil {
		return nil
	}
	return slices.Clone(s.warnings)
}

// Validate returns nil if the schema accepts doc, which must have passed
// jsonscan.Check. Otherwise the error is [ErrTooCostly], the context's, or a
// description of the first few problems.
func (s *Schema) Validate(ctx context.Context, doc []byte) error {
	if s.acceptsUnread(doc) {
		return nil
	}
	v := newValidator(ctx, s, doc)
	defer v.release()
	return v.report()
}

// Repair is like [Schema.Validate], but first mends rejected values whose
// meaning is certain, and returns the result: doc itself if it was valid. With
// readOnly, a rejected "" for an optional property means absent, as null does.
func (s *Schema) Repair(ctx context.Context, doc []byte, readOnly bool) ([]byte, error) {
	if s.acceptsUnread(doc) {
		return doc, nil
	}
	v := newValidator(ctx, s, doc)
	defer v.release()
	valid := v.walk(probing)
	if valid && !v.sawFraction || v.repair(readOnly) {
		return v.data, nil
	}
	if valid && errors.Is(v.err, ErrTooCostly) {
		return doc, nil
	}
	if err := v.report(); err != nil {
		return nil, err
	}
	return v.data, nil
}

// acceptsUnread settles schemas such as {"type":"object"} by the first byte.
func (s *Schema) acceptsUnread(doc []byte) bool {
	if s == nil {
		return true
	}
	if s.root.checks != 0 {
		return false
	}
	doc = bytes.TrimSpace(doc)
	return len(doc) > 0 && s.root.types.has(kindOf(doc[0]))
}

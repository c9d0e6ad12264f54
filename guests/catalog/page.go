package main

import "strings"

// pageFields are the members of a reply beside its list. From firstNote on, they
// go into the output as they are, if the host gave them.
var pageFields = [...]string{"total_matched", "count", "next_cursor", "hint", "as_of", "age_seconds"}

const firstNote = 2

// page is a reply of the host's. Each value is JSON text, or empty if absent.
type page struct {
	total, count, list string
	notes              [len(pageFields) - firstNote]string
}

// readPage cuts the list out without reading it if it comes last, as the host
// writes it. The key cannot be inside a string, whose quotes would be escaped.
func readPage(output []byte, listName string) (p page) {
	reply := view(output)
	head, list, ok := strings.Cut(reply, `,"`+listName+`":`)
	if ok && strings.HasSuffix(list, "]}") {
		p.list = list[:len(list)-1]
	} else {
		found := [1]string{"[]"}
		pick(reply, []string{listName}, found[:])
		head, p.list = reply, found[0]
	}
	var values [len(pageFields)]string
	pick(head, pageFields[:], values[:])
	p.total, p.count = or(values[0], "0"), values[1]
	copy(p.notes[:], values[firstNote:])
	return p
}

func (p *page) nextCursor() string { return p.notes[0] }

func (p *page) writeNotes(out []byte) []byte {
	return writeGiven(out, pageFields[firstNote:], p.notes[:])
}

// writeAge passes on how old the answer is, from a reply that has no page.
func writeAge(out, reply []byte) []byte {
	names, values := [...]string{"as_of", "age_seconds"}, [2]string{}
	if strings.Contains(view(reply), `"as_of"`) {
		pick(view(reply), names[:], values[:])
	}
	return writeGiven(out, names[:], values[:])
}

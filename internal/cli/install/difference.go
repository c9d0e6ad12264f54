package install

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/cli/inspect"
	"github.com/wasmtool/wasmtool/internal/manifest"
)

// Difference says how a candidate differs from what is locked, in lines that are safe
// on a terminal. It returns "" if accepting the candidate would change nothing.
func (p *Project) Difference(c *Candidate) string {
	old, locked := p.Lock[c.Name]
	now := c.Entry
	var said abi.Manifest
	_ = json.Unmarshal(old.Manifest, &said) // if there is none to read, all of the new one is shown

	var page strings.Builder
	heading := ""
	show := func(what, before, after string) {
		if before == after {
			return
		}
		if what != heading {
			heading = what
			fmt.Fprintf(&page, "  %s\n", inspect.Visible(what))
		}
		for _, side := range [][2]string{{"-", before}, {"+", after}} {
			if side[1] != "" {
				fmt.Fprintf(&page, "    %s %s\n", side[0], inspect.Visible(side[1]))
			}
		}
	}
	if before, after := withoutQuery(old.Source), withoutQuery(now.Source); before != after {
		show("the source", before, after)
	} else if old.Source != now.Source {
		show("the source", "", after+", with another query")
	}
	show("the digest", old.Digest, now.Digest)
	if !locked || old.Digest == now.Digest { // otherwise the digest has said it
		show("the module's sha256", old.SHA256, now.SHA256)
	}
	if !locked {
		show("the signature", "", now.Signer.String())
	} else {
		show("the signature", old.Signer.String(), now.Signer.String())
	}
	show("the convention", old.Convention, now.Convention)
	for _, change := range manifest.Compare(&said, c.Report.Manifest()) {
		show(change.What, change.Before, change.After)
	}
	show("what it can reach, if you grant it", without(old.Reach, now.Reach), without(now.Reach, old.Reach))
	show("the imports", without(old.Imports, now.Imports), without(now.Imports, old.Imports))
	return page.String()
}

// withoutQuery leaves out the part of a URL that may hold a token.
func withoutQuery(source string) string {
	address, _, _ := strings.Cut(source, "?")
	return address
}

// without lists the names that others lacks.
func without(names, others []string) string {
	others = slices.Sorted(slices.Values(others))
	return strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return found
	}), ", ")
}

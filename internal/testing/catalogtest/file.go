package catalogtest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"time"

	"github.com/wasmtool/wasmtool/catalog"
)

// WriteFile writes n generated patterns as a catalog file.
func WriteFile(path string, seed uint64, n int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(Write(file, Patterns(seed, n)), file.Close())
}

// Write writes a catalog document without indentation. Each pattern's key is its
// id, after its organisation unless that is the default.
func Write(w io.Writer, patterns iter.Seq[catalog.Pattern]) error {
	out := bufio.NewWriter(w) // keeps the first error for Flush
	var member bytes.Buffer
	encoder := json.NewEncoder(&member)
	encoder.SetEscapeHTML(false)
	separator := ""
	_, _ = out.WriteString(`{"version":1,"patterns":{`)
	for p := range patterns {
		key := p.ID
		if p.Org == catalog.DefaultOrg {
			p.Org = ""
		} else if p.Org != "" {
			key = p.Org + "/" + p.ID
		}
		member.Reset()
		if err := encoder.Encode(map[string]storedPattern{key: storedPattern(p)}); err != nil {
			return err
		}
		_, _ = out.WriteString(separator)
		_, _ = out.Write(member.Bytes()[len("{") : member.Len()-len("}\n")])
		separator = ","
	}
	_, _ = out.WriteString("}}\n")
	return out.Flush()
}

type storedPattern struct {
	ID        string    `json:"id"`
	Org       string    `json:"org_id,omitempty"`
	Template  string    `json:"template"`
	Service   string    `json:"service"`
	Source    string    `json:"source"`
	RuleName  string    `json:"rule_name"`
	Verdict   string    `json:"verdict"`
	Tags      []string  `json:"tags,omitempty"`
	Count     int64     `json:"count"`
	Baseline  float64   `json:"baseline_frequency"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
}

package catalog

import (
	"math"
	"strconv"
	"time"

	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// appendPattern writes a pattern just as pattern_search outputs it, so that a
// guest can pass it on without parsing it.
func appendPattern(dst []byte, p *Pattern) []byte {
	dst = jsonscan.AppendString(append(dst, `{"id":`...), p.ID)
	dst = jsonscan.AppendString(append(dst, `,"template":`...), p.Template)
	dst = appendUnlessEmpty(dst, `,"service":`, p.Service)
	dst = appendUnlessEmpty(dst, `,"source":`, p.Source)
	dst = appendUnlessEmpty(dst, `,"rule_name":`, p.RuleName)
	dst = appendUnlessEmpty(dst, `,"verdict":`, p.Verdict)
	if len(p.Tags) > 0 {
		dst = append(dst, `,"tags":[`...)
		for _, tag := range p.Tags {
			dst = append(jsonscan.AppendString(dst, tag), ',')
		}
		dst[len(dst)-1] = ']'
	}
	dst = strconv.AppendInt(append(dst, `,"count":`...), p.Count, 10)
	dst = appendFloat(append(dst, `,"baseline":`...), p.Baseline)
	dst = appendTime(append(dst, `,"first_seen":`...), p.FirstSeen)
	dst = appendTime(append(dst, `,"last_seen":`...), p.LastSeen)
	return append(dst, '}')
}

func appendService(dst []byte, s *Service) []byte {
	dst = jsonscan.AppendString(append(dst, `{"name":`...), s.Name)
	dst = appendTime(append(dst, `,"first_seen":`...), s.FirstSeen)
	dst = strconv.AppendInt(append(dst, `,"pattern_count":`...), int64(s.PatternCount), 10)
	return append(dst, '}')
}

func appendNumber(dst []byte, key string, n int) []byte {
	return strconv.AppendInt(append(dst, key...), int64(n), 10)
}

func appendUnlessEmpty(dst []byte, key, value string) []byte {
	if value == "" {
		return dst
	}
	return jsonscan.AppendString(append(dst, key...), value)
}

func appendTime(dst []byte, t time.Time) []byte {
	return append(t.UTC().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}

// appendFloat writes 0 for the values that JSON lacks, which a database can hold.
func appendFloat(dst []byte, f float64) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return append(dst, '0')
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, 64)
	default:
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
}

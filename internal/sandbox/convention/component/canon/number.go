package canon

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// maxDigits is the length of the largest 64-bit integer.
const maxDigits = 20

var specialFloats = map[string]float64{notANumber: math.NaN(), positiveInfinity: math.Inf(1), negativeInfinity: math.Inf(-1)}

// parseScalar reads a bool or a number.
func parseScalar(t *wit.Type, data []byte) (wit.Value, error) {
	bits := int(8 * t.Size)
	switch t.Kind {
	case wit.Bool:
		if string(data) != "true" && string(data) != "false" {
			return nil, want("true or false", data)
		}
		return data[0] == 't', nil
	case wit.F32, wit.F64:
		if f, err := strconv.ParseFloat(string(data), bits); err == nil {
			return f, nil
		} else if f, ok := specialFloats[string(data)]; ok {
			return f, nil
		}
		return nil, want(fmt.Sprintf("a number that fits a %d-bit float", bits), data)
	case wit.S8, wit.S16, wit.S32, wit.S64:
		if n, err := strconv.ParseInt(plainInteger(string(data)), 10, bits); err == nil {
			return n, nil
		}
	default:
		if n, err := strconv.ParseUint(plainInteger(string(data)), 10, bits); err == nil {
			return n, nil
		}
	}
	least, most := rangeOf(t)
	return nil, want(fmt.Sprintf("an integer from %d to %d", least, most), data)
}

func rangeOf(t *wit.Type) (least int64, most uint64) {
	most = math.MaxUint64 >> (64 - 8*t.Size)
	if t.Kind == wit.S8 || t.Kind == wit.S16 || t.Kind == wit.S32 || t.Kind == wit.S64 {
		return -1 << (8*t.Size - 1), most >> 1
	}
	return 0, most
}

// plainInteger writes 12.0 or 1.2e1, which are integers to JSON Schema, as 12. It works
// on the digits, since a float would round. Anything else is left for the parser to refuse.
func plainInteger(number string) string {
	if !strings.ContainsAny(number, ".eE") && number != "-0" {
		return number
	}
	unsigned := strings.TrimPrefix(number, "-")
	mantissa, exponent, _ := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimRight(whole+fraction, "0")
	power, err := strconv.ParseInt(cmp.Or(exponent, "0"), 10, 32)
	zeros := power + int64(len(whole)-len(digits))
	switch {
	case digits == "":
		return "0"
	case err != nil || zeros < 0 || zeros > maxDigits:
		return number
	}
	return number[:len(number)-len(unsigned)] + digits + strings.Repeat("0", int(zeros))
}

package casefile

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wasmtool/wasmtool/internal/text"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
)

// fields is a table of keys that answers a key from [otherNames] with its advice.
type fields yamlnode.Fields

func (f fields) read(n yamlnode.Node) error { return yamlnode.Fields(f).ReadWithAdvice(n, otherNames) }

// otherNames are keys that people bring from a call or a config, with what to do instead.
var otherNames = map[string]string{
	"with": "the arguments go under input", "uses": "name the operation alone, under operation",
	"grants": noGrants, "allow": noGrants, "fs": noGrants, "http": noGrants, "kv": noGrants, "catalog": noGrants, "secrets": noGrants,
}

const noGrants = "a case file grants nothing real, so give the host's replies under a case's host"

func readTimeout(n yamlnode.Node) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(n.Value, " ", ""))
	if err != nil || d <= 0 || d > maxTimeout {
		return 0, n.Expected(fmt.Sprintf("a duration such as 500ms or 2s, of at most %.0fs", maxTimeout.Seconds()))
	}
	return d, nil
}

func readMemory(n yamlnode.Node) (int64, error) {
	size, err := text.ParseSize(n.Value)
	if err != nil || size <= 0 || size > maxMemory {
		return 0, n.Expected("a size such as 64MiB, of at most " + text.Size(maxMemory))
	}
	return size, nil
}

// readFuel reads 500000, 500_000 and 5e5.
func readFuel(n yamlnode.Node) (int64, error) {
	amount, err := strconv.ParseFloat(strings.ReplaceAll(n.Value, "_", ""), 64)
	if whole := int64(amount); err == nil && amount >= 1 && amount < 1<<53 && float64(whole) == amount {
		return whole, nil
	}
	return 0, n.Expected("a whole number above 0 and of at most 15 digits")
}

func readObject(n yamlnode.Node) ([]byte, error) {
	if n.Kind != yaml.MappingNode {
		return nil, n.Expected("a mapping such as {name: Ada}")
	}
	return yamlnode.JSON(n)
}

func readList(n yamlnode.Node) ([]byte, error) {
	if n.Kind != yaml.SequenceNode {
		return nil, n.Expected("a list")
	}
	return yamlnode.JSON(n)
}

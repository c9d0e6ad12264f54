package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/internal/rule"
	"github.com/wasmtool/wasmtool/internal/yamlnode"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	day       = 24 * time.Hour
	maxPeriod = 366 * day
)

var periodUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day}

// readRoles leaves Roles empty but not nil for an empty mapping, which allows nothing.
func (c *Config) readRoles(v yamlnode.Node) error {
	c.Roles = map[string]registry.Role{}
	return v.Entries(func(key, entry yamlnode.Node) error {
		name, err := callerWord(key)
		if err != nil {
			return err
		}
		var role registry.Role
		err = yamlnode.Fields{
			"tools": yamlnode.Into(&role.Tools, yamlnode.ListOf("[catalog, notes.get]", mention(&c.mentions.tools))),
			"rate":  yamlnode.Into(&role.Rate, yamlnode.Scalar(parseRate)),
			"spend": yamlnode.Into(&role.Spend, yamlnode.Scalar(parseSpend)),
		}.Read(entry)
		if err == nil && len(role.Tools) == 0 && (role.Rate.Per > 0 || role.Spend.Per > 0) {
			err = key.Errorf(`the rate and the spend of %s apply to its own tools, and it names none; add tools, such as ["*"]`, yamlnode.Quote(name))
		}
		c.Roles[name] = role
		return err
	})
}

func parseRate(s string) (registry.Rate, error) {
	amount, per, ok := cutPeriod(s)
	calls, err := parseCount[int](amount)
	if !ok || err != nil {
		return registry.Rate{}, fmt.Errorf("%s is not a rate; write calls for a period of 1s to 366d, such as 10/s, 60/m, 500/8h or 1000/d", yamlnode.Quote(s))
	}
	return registry.Rate{Calls: calls, Per: per}, nil
}

func parseSpend(s string) (registry.Spend, error) {
	amount, per, ok := cutPeriod(s)
	usd, err := parsePrice(strings.TrimPrefix(amount, "$"))
	if !ok || err != nil {
		return registry.Spend{}, fmt.Errorf("%s is not a spend; write dollars for a period of 1s to 366d, such as 0.50/h, 5/d or 100/30d", yamlnode.Quote(s))
	}
	return registry.Spend{USD: usd, Per: per}, nil
}

// cutPeriod splits 60/m, or 100/30d, into an amount and a period.
func cutPeriod(s string) (amount string, per time.Duration, ok bool) {
	amount, period, _ := strings.Cut(strings.Join(strings.Fields(s), ""), "/")
	name := strings.TrimLeft(period, "0123456789")
	count, unit := int64(1), periodUnits[name]
	if digits := strings.TrimSuffix(period, name); digits != "" {
		count, _ = strconv.ParseInt(digits, 10, 64) // too many digits give the largest, which is refused
	}
	return amount, time.Duration(count) * unit, unit > 0 && count > 0 && count <= int64(maxPeriod/unit)
}

// CheckRoles refuses, with its line, a tool in the file's roles that does not exist. Call
// it once Options is final, since the program may add tools and a catalog.
func (s *Setup) CheckRoles() error {
	known := append(slices.Collect(maps.Keys(s.Options.Tools)), rule.NativeTool, rule.CatalogTool)
	slices.Sort(known)
	known = slices.Compact(known)
	for _, entry := range s.roleTools {
		if err := s.checkRoleTool(entry, known); err != nil {
			return fmt.Errorf("config %s: %w", s.ConfigFile, err)
		}
	}
	return nil
}

func (s *Setup) checkRoleTool(entry yamlnode.Node, known []string) error {
	tool, operation, named := strings.Cut(entry.Value, ".")
	switch _, exists := slices.BinarySearch(known, tool); {
	case tool == "" || named && operation == "":
		return entry.Errorf("%s is not TOOL or TOOL.OPERATION, such as catalog or notes.get", yamlnode.Quote(entry.Value))
	case tool == rule.CatalogTool && s.Options.Catalog == nil:
		return entry.Errorf(`the tool "catalog" needs a catalog; add the catalog key, or --catalog FILE`)
	case exists || strings.Contains(tool, "*"):
		return nil
	case tool == "tool" && named:
		return entry.Errorf(`%s begins with "tool."; write %s`, yamlnode.Quote(entry.Value), yamlnode.Quote(operation))
	}
	return entry.Errorf("there is no tool %s%s", yamlnode.Quote(tool), yamlnode.Choices(tool, known))
}

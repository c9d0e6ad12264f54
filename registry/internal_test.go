package registry

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/wasmtool/wasmtool/abi"
)

func TestOverlayCoversEveryLimit(t *testing.T) {
	var all Limits
	fields := reflect.ValueOf(&all).Elem()
	for i := range fields.NumField() {
		fields.Field(i).SetInt(int64(i + 1))

		var negative Limits
		reflect.ValueOf(&negative).Elem().Field(i).SetInt(-1)
		if checkLimits(negative) == nil {
			t.Errorf("a negative %s passes", fields.Type().Field(i).Name)
		}
	}
	if overlay(all, Limits{}) != all || overlay(Limits{}.WithDefaults(), all) != all {
		t.Error("overlay drops a field")
	}
}

func TestSchemaChecksEndAtTheTimeLimit(t *testing.T) {
	op := &operation{Operation: abi.Operation{InputSchema: []byte(`{"required":["a"]}`)}}
	if err := op.compile(); err != nil {
		t.Fatal(err)
	}
	check := schemaCheck{Context: t.Context(), op: op, limits: &Limits{Timeout: time.Minute}, began: time.Now().Add(-time.Hour)}
	if _, err := check.input([]byte(`{}`)); !errors.Is(err, abi.Timeout) {
		t.Errorf("got %v", err)
	}
}

func TestLenientOperationGoesUncheckedWithAWarning(t *testing.T) {
	op := &operation{lenient: true, Operation: abi.Operation{Name: "run", InputSchema: []byte(`{"properties":{"required":["a"]}}`)}}
	if err := op.compile(); err != nil || op.input != nil || op.describe(&tool{name: "t"}, Reach{}).InputSchema != nil {
		t.Errorf("got %v and the schema %v", err, op.input)
	}
	if got := op.describe(&tool{name: "t"}, Reach{}).UncheckedInputSchema; string(got) != string(op.InputSchema) {
		t.Errorf("the unchecked schema is %s", got)
	}
	if warnings := op.warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "unchecked") {
		t.Errorf("warnings %q", warnings)
	}
}

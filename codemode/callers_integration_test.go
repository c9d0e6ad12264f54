//go:build integration

package codemode_test

import (
	"context"
	"strings"
	"testing"

	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/registry"
)

func TestIntegrationAScriptHasItsCallersRolesAndApprovals(t *testing.T) {
	reg := open(t, registry.Options{
		Tools: map[string]registry.ToolSpec{
			"notes":   {Type: registry.TypeMock, Operations: map[string]registry.OperationSpec{"get": {}, "set": {Approve: true}, "delete": {}}},
			"payroll": {Type: registry.TypeMock, Operations: map[string]registry.OperationSpec{"get": {}}},
		},
		Roles: map[string]registry.Role{"writer": {Tools: []string{"code", "notes.get", "notes.set"}}},
		Approver: func(_ context.Context, request registry.Approval) (bool, error) {
			return string(request.With) == `{"n":1}`, nil
		},
	}, "notes", "payroll")
	ada := capability.WithCaller(t.Context(), capability.Caller{Name: "ada", Roles: []string{"writer"}})
	var told []string
	for _, with := range []string{`{}`, `{"query":"get"}`, `{"query":"payrol"}`, `{"query":"delet"}`} {
		found, _, err := reg.CallJSON(ada, "tool.code.search", []byte(with))
		if told = append(told, string(found)); err != nil {
			t.Fatal(err)
		}
	}
	told = append(told, must(run(ada, reg, `const told = [];
		for (const call of [() => tools.payrol.get({}), () => tools.notes.delet({})]) try { await call() } catch (e) { told.push(e.message) }
		return told;`)))
	if all := strings.Join(told, "\n"); !strings.Contains(told[0], "notes") || strings.Contains(all, "payroll") || strings.Contains(all, "delete") {
		t.Errorf("the caller was told:\n%s", all)
	}
	got, err := run(ada, reg, `const all = await Promise.allSettled([tools.notes.set({n: 1}), tools.notes.set({n: 2}), tools.notes.delete({})]);
		return all.map(r => r.reason?.code ?? "ran");`)
	if err != nil || !strings.Contains(got, `["ran","denied","denied"]`) {
		t.Errorf("got %s, %v", got, err)
	}
}

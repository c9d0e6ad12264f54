package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

// Functions returns the host functions catalog.search, catalog.match,
// catalog.get, catalog.services and catalog.list_services over the part of r
// that scope allows. No pattern, count, time or name from outside the scope
// reaches a guest, even if r ignores the scope.
// The scope is copied, so changing it afterwards shows a guest nothing more.
//
// An error from r fails the function as unavailable. Its text is kept from the
// guest, and the caller finds it as the cause.
func Functions(r Reader, scope Scope) capability.Set {
	return functions(r, scope, func(v *view, _ context.Context) (*view, error) { return v, nil })
}

// TenantFunctions is [Functions], narrowed further to the organisation that is the
// tenant of each call's caller. A call that has no tenant is denied.
func TenantFunctions(r Reader, scope Scope) capability.Set {
	return functions(r, scope, (*view).forTenant)
}

func functions(r Reader, scope Scope, narrow func(*view, context.Context) (*view, error)) capability.Set {
	scope.Services = slices.Clone(scope.Services)
	v := newView(r, scope)
	serve := func(method func(*view, context.Context, *capability.Call, []byte) ([]byte, error)) capability.Func {
		return func(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
			visible, err := narrow(v, ctx)
			if err != nil {
				return nil, err
			}
			return method(visible.current(), ctx, call, request)
		}
	}
	return capability.Set{
		"catalog.search":        serve((*view).serveSearch),
		"catalog.match":         serve((*view).serveMatch),
		"catalog.get":           serve((*view).serveGet),
		"catalog.services":      serve((*view).serveServices),
		"catalog.list_services": serve((*view).serveList),
	}
}

// forTenant narrows a view to the caller's organisation.
func (v *view) forTenant(ctx context.Context) (*view, error) {
	caller, _ := capability.CallerFrom(ctx)
	if caller.Tenant == "" {
		return nil, abi.Errorf(abi.Denied, "the catalog is granted per tenant, and this call has no caller with a tenant")
	}
	if v.scope.Org != "" && v.scope.Org != caller.Tenant {
		return nil, abi.Errorf(abi.Denied, "the catalog is not granted to the tenant %q", caller.Tenant)
	}
	narrowed := *v
	narrowed.scope.Org, narrowed.visible.org = caller.Tenant, caller.Tenant
	return &narrowed, nil
}

const usualPatternSize = 384

func (v *view) serveSearch(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
	r, err := parseSearch(request, time.Now())
	if err != nil {
		return nil, err
	}
	found, err := v.search(ctx, call, r.Query, r.Extras)
	if err != nil {
		return nil, readerFailure(ctx, err)
	}
	// The list comes last, so that a guest can pass it on without reading it.
	reply := appendNumber(make([]byte, 0, 256+len(found.patterns)*usualPatternSize), `{"total_matched":`, found.total)
	if r.After != nil {
		reply = appendNumber(reply, `,"count":`, len(found.patterns))
	}
	if found.more {
		reply = appendUnlessEmpty(reply, `,"next_cursor":`, r.cursorAfter(&found.patterns[len(found.patterns)-1]))
	}
	if found.total == 0 && r.wantsHint {
		reply = appendUnlessEmpty(reply, `,"hint":`, v.hint(ctx, call, r))
	}
	return finishWithList(call, append(v.appendAge(reply), `,"patterns":`...), found.patterns, appendPattern, "ask for a lower limit")
}

func (v *view) serveMatch(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
	r, err := parseMatch(request)
	if err != nil {
		return nil, err
	}
	patterns, err := v.match(ctx, call, r.line, r.service, r.limit)
	if err != nil {
		return nil, readerFailure(ctx, err)
	}
	reply := appendNumber(make([]byte, 0, 128+len(patterns)*usualPatternSize), `{"count":`, len(patterns))
	if len(patterns) == 0 && r.service != "" { // a misspelt service must not pass for a new line
		reply = appendUnlessEmpty(reply, `,"hint":`, v.hint(ctx, call, &searchRequest{Query: Query{Service: r.service}}))
	}
	return finishWithList(call, append(v.appendAge(reply), `,"patterns":`...), patterns, appendPattern, "ask for a lower limit")
}

func (v *view) serveList(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
	r, err := parseList(request)
	if err != nil {
		return nil, err
	}
	services, err := v.services(ctx, "")
	if err != nil {
		return nil, readerFailure(ctx, err)
	}
	call.Charge(int64(1+len(services)) * 4 * workPerPattern)
	services = slices.DeleteFunc(services, func(s Service) bool { return !strings.Contains(Fold(s.Name), r.query) })
	reply := appendNumber(nil, `{"total_matched":`, len(services))
	services = slices.DeleteFunc(services, func(s Service) bool { return Fold(s.Name) <= r.after })
	reply = appendNumber(reply, `,"count":`, min(len(services), r.limit))
	if len(services) > r.limit {
		services = services[:r.limit]
		reply = appendUnlessEmpty(reply, `,"next_cursor":`, encodeCursor(r.arguments(), Fold(services[r.limit-1].Name)))
	}
	return finishWithList(call, append(v.appendAge(reply), `,"services":`...), services, appendService, "ask for a lower limit")
}

// appendAge adds to an open object how old a database's copy in memory is.
func (v *view) appendAge(reply []byte) []byte {
	if v.asOf.IsZero() {
		return reply
	}
	reply = appendTime(append(reply, `,"as_of":`...), v.asOf.Truncate(time.Second))
	return appendNumber(reply, `,"age_seconds":`, int(time.Since(v.asOf)/time.Second))
}

func (v *view) serveGet(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
	id, err := parseOnly(request, "id")
	if err != nil {
		return nil, err
	}
	if id == "" {
		return nil, abi.Errorf(abi.InvalidInput, "id is required: the id of a pattern")
	}
	const lookupSteps = 20
	call.Charge(lookupSteps * workPerPattern)
	pattern, err := v.get(ctx, id)
	if err != nil {
		return nil, readerFailure(ctx, err)
	}
	if pattern == nil {
		return append(v.appendAge([]byte(`{"found":false`)), '}'), nil
	}
	return append(v.appendAge(appendPattern([]byte(`{"found":true,"pattern":`), pattern)), '}'), nil
}

func (v *view) serveServices(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
	name, err := parseOnly(request, "name")
	if err != nil {
		return nil, err
	}
	services, err := v.services(ctx, name)
	if err != nil {
		return nil, readerFailure(ctx, err)
	}
	call.Charge(int64(1+len(services)) * 4 * workPerPattern)
	reply, err := finishWithList(call, []byte(`{"services":`), services, appendService, "ask for one service by name")
	if err != nil {
		return nil, err
	}
	return append(v.appendAge(reply[:len(reply)-len("}")]), '}'), nil
}

// finishWithList ends a reply with a list, and stops as soon as it is too large.
func finishWithList[T any](call *capability.Call, reply []byte, items []T, appendItem func([]byte, *T) []byte, remedy string) ([]byte, error) {
	reply = append(reply, '[')
	for i := range items {
		if i > 0 {
			reply = append(reply, ',')
		}
		reply = appendItem(reply, &items[i])
		if call.MaxReply > 0 && int64(len(reply)) > call.MaxReply {
			return nil, abi.Errorf(abi.TooLarge, "the catalog's reply is over the limit of %d bytes; %s", call.MaxReply, remedy)
		}
	}
	return append(reply, "]}"...), nil
}

func readerFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &abi.Error{Code: abi.Unavailable, Message: "the catalog cannot be read at present", Cause: err}
}

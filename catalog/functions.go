package catalog

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
)

// Functions returns the host functions catalog.search, catalog.get and
// catalog.services over the part of r that scope allows. No pattern, count or
// time from outside the scope reaches a guest, even if r ignores the scope.
// The scope is copied, so changing it afterwards shows a guest nothing more.
//
// An error from r fails the function as unavailable. Its text is kept from the
// guest, and the caller finds it as the cause.
func Functions(r Reader, scope Scope) capability.Set {
	scope.Services = slices.Clone(scope.Services)
	v := &view{reader: r, scope: scope, visible: newScopeFilter(scope)}
	return capability.Set{
		"catalog.search":   v.serveSearch,
		"catalog.get":      v.serveGet,
		"catalog.services": v.serveServices,
	}
}

func (v *view) serveSearch(ctx context.Context, call *capability.Call, request []byte) ([]byte, error) {
	query, err := parseSearch(request, time.Now())
	if err != nil {
		return nil, err
	}
	patterns, total, err := v.search(ctx, call, query)
	if err != nil {
		return nil, readerFailure(ctx, err)
	}
	const usualPatternSize = 384
	reply := append(make([]byte, 0, 64+len(patterns)*usualPatternSize), `{"total_matched":`...)
	reply = append(strconv.AppendInt(reply, int64(total), 10), `,"patterns":`...)
	return finishWithList(call, reply, patterns, appendPattern, "ask for a lower limit")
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
		return []byte(`{"found":false}`), nil
	}
	return append(appendPattern([]byte(`{"found":true,"pattern":`), pattern), '}'), nil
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
	return finishWithList(call, []byte(`{"services":`), services, appendService, "ask for one service by name")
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

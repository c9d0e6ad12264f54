package runtime

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/calltree"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/parking"
	"github.com/wasmtool/wasmtool/internal/text"
)

// hostCallFuel is the price of a host function before its bytes and its own charges.
const hostCallFuel = 1024

// maxRemembered is how many failures of each code a guest can later pass on.
const maxRemembered = 8

// alwaysGranted are the host functions that every guest may use.
var alwaysGranted = map[string]func(*instance, []byte) error{
	"log.write":       (*instance).writeLog,
	"progress.report": (*instance).reportProgress,
}

// hostCalls is one call's use of host functions.
type hostCalls struct {
	count  int
	parked bool // for the function that is running
	// shared and ctx are made when a granted function is first called.
	shared *capability.Call
	ctx    context.Context
	cancel context.CancelFunc
	// failures are the latest errors that the guest was given, by code.
	failures map[abi.Code][]*abi.Error
}

func (h *hostCalls) remember(failure *abi.Error) {
	if h.failures == nil {
		h.failures = map[abi.Code][]*abi.Error{}
	}
	same := append(h.failures[failure.Code], failure)
	h.failures[failure.Code] = same[max(0, len(same)-maxRemembered):]
}

// end lets the host functions commit or clean up.
func (h *hostCalls) end(succeeded bool) (err error) {
	if h.shared == nil {
		return nil
	}
	defer h.cancel()
	defer recoverAsInternal(&err)
	if err := h.shared.End(succeeded); err != nil {
		return hostFailure("a host function", err)
	}
	return nil
}

// CallHost implements convention.Guest.
func (i *instance) CallHost(function string, request []byte) (output []byte, failure *abi.Error, err error) {
	limits := &i.tool.spec.Limits
	i.run.hosts.count++
	if size := int64(len(request)); size > limits.Message {
		return nil, nil, abi.Errorf(abi.TooLarge, "the tool sent %s to %s; the message limit is %s", text.SizeOver(size, limits.Message), function, text.Size(limits.Message))
	}
	if err := i.Charge(hostCallFuel + int64(len(request))); err != nil {
		return nil, nil, err
	}
	began := now()
	if err := i.checkDeadline(began); err != nil {
		return nil, nil, err
	}
	if err := i.Buffer(int64(len(request))); err != nil {
		return nil, nil, err
	}
	if i.run.hosts.parked = false; waitsOnOthers(function) {
		i.parkForHost()
	}
	output, work, err := i.dispatch(function, request)
	if err != nil {
		failure = hostFailure(function, err)
		i.run.hosts.remember(failure)
	}
	ended := now()
	i.emitHostCall(function, failure, ended-began)
	if err := i.checkDeadline(ended); err != nil {
		return nil, nil, err
	}
	if failure != nil && failure.Code == abi.Internal {
		return nil, nil, failure
	}
	if err := i.Buffer(int64(len(request) + len(output))); err != nil {
		return nil, nil, err
	}
	if i.run.hosts.parked {
		if err := i.resume(); err != nil {
			return nil, nil, err
		}
	}
	return output, failure, i.Charge(work + int64(len(output)))
}

func (i *instance) emitHostCall(function string, failure *abi.Error, took time.Duration) {
	event := Event{Kind: EventHostCall, Function: function, Duration: took}
	if failure != nil {
		event.Err = failure
		i.emitRefusal(function, failure)
	}
	i.emit(event)
}

func (i *instance) emitRefusal(function string, failure *abi.Error) {
	if failure.Code == abi.Denied {
		i.emit(Event{Kind: EventRefusal, Function: function, Message: failure.Message})
	}
}

// dispatch returns a function's checked output, and the work that it charged.
func (i *instance) dispatch(name string, request []byte) (output []byte, work int64, err error) {
	defer recoverAsInternal(&err)
	spec := &i.tool.spec
	builtIn, function := alwaysGranted[name], spec.Functions[name]
	switch {
	case builtIn != nil:
	case !i.run.granted:
		return nil, 0, abi.Errorf(abi.Denied, "the tool called %s while starting or describing itself, when nothing is granted", name)
	case function == nil:
		return nil, 0, notGranted(name, request)
	}
	if err := checkRequest(name, request, spec.Limits.json()); err != nil {
		return nil, 0, err
	}
	if builtIn != nil {
		return emptyObject, 0, builtIn(i, request)
	}
	i.unpin()
	h := &i.run.hosts
	if h.shared == nil {
		h.shared = &capability.Call{Tool: spec.Name, MaxReply: spec.Limits.Message, Reserve: i.Buffer}
		if end := processStart.Add(i.run.deadline); spec.Functions["tools.call"] != nil && calltree.ClocksStoppable(i.run.ctx) {
			h.ctx, h.cancel = calltree.NewClock(i.run.ctx, end)
		} else {
			h.ctx, h.cancel = context.WithDeadline(i.run.ctx, end)
		}
	}
	before := h.shared.Charged()
	// The request lies in the guest's memory, which will be overwritten and
	// unmapped. With a copy, the function may keep it or reply with it.
	if request = bytes.Clone(request); callsTools(name) {
		output, err = i.asParent(name, function, request)
	} else if strings.HasPrefix(name, "kv.") {
		output, err = function(parking.With(h.ctx, i.parkForHost), h.shared, request)
	} else {
		output, err = function(h.ctx, h.shared, request)
	}
	if err == nil {
		output, err = checkReply(name, output, &spec.Limits)
	}
	return output, h.shared.Charged() - before, err
}

func overLimit(err error) bool {
	scan, ok := errors.AsType[*jsonscan.Error](err)
	return ok && scan.OverLimit
}

func checkRequest(function string, request []byte, limits jsonscan.Limits) error {
	switch err := jsonscan.Check(request, limits); {
	case overLimit(err):
		return abi.Errorf(abi.TooLarge, "the request to %s is over a limit: %v", function, err)
	case err != nil:
		return abi.Errorf(abi.InvalidInput, "the request to %s is not valid JSON: %v", function, err)
	case !jsonscan.IsObject(request):
		return abi.Errorf(abi.InvalidInput, "the request to %s must be a JSON object", function)
	}
	return nil
}

func checkReply(function string, output []byte, limits *Limits) ([]byte, error) {
	if len(output) == 0 {
		return emptyObject, nil
	}
	if size := int64(len(output)); size > limits.Message {
		return nil, abi.Errorf(abi.TooLarge, "the reply of %s is %s; the message limit is %s", function, text.SizeOver(size, limits.Message), text.Size(limits.Message))
	}
	switch err := jsonscan.Check(output, limits.json()); {
	case overLimit(err):
		return nil, abi.Errorf(abi.TooLarge, "the reply of %s is over a limit: %v", function, err)
	case err != nil || !jsonscan.IsObject(output):
		return nil, &abi.Error{Code: abi.Internal, Message: "the reply of " + function + " is not a valid JSON object", Cause: err}
	}
	return output, nil
}

// hostFailure gives a host function's error the form in which a guest may see it.
func hostFailure(function string, err error) *abi.Error {
	if failure, ok := errors.AsType[*abi.Error](err); ok && failure != nil {
		code := cmp.Or(failure.Code, abi.Unavailable)
		return &abi.Error{Code: code, Message: text.Clip(failure.Message, maxMessageBytes), ToolCode: failure.ToolCode, Cause: failure.Cause}
	}
	var code abi.Code
	errors.As(err, &code)
	return &abi.Error{Code: cmp.Or(code, abi.Unavailable), Message: function + " failed on the host", Cause: err}
}

// Refused implements wasi.Guest.
func (i *instance) Refused(function, message string) {
	message = text.Clip(message, maxMessageBytes/4)
	i.run.hosts.remember(&abi.Error{Code: abi.Denied, Message: message})
	i.emit(Event{Kind: EventRefusal, Function: function, Message: message})
}

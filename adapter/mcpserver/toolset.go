package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/modulefile"
	"github.com/wasmtool/wasmtool/internal/toolname"
	"github.com/wasmtool/wasmtool/registry"
)

const (
	// listWait is how long the list waits for modules. Many clients list only
	// once, and give up after 30 seconds or a minute.
	listWait = 25 * time.Second
	// A start-up that runs out of time is tried this many times in all, since the
	// machine may have been slow. A load that finds no room, or cannot reach its
	// module's source, is never given up.
	loadAttempts = 4
	// The pause before another attempt grows from the first of these to the last.
	firstPause, lastPause = time.Second, 16 * time.Second
)

// toolSet is one registry as MCP clients see it: the names and descriptions of its
// operations, filled in as their modules load. A Server has one current toolSet,
// and a request uses the same one from start to end, even across a Swap.
type toolSet struct {
	registry    *registry.Registry
	tools       []*servedTool  // in the registry's order; the slice never changes
	operations  sync.Map       // of *servedOperation, by MCP name
	inFlight    sync.WaitGroup // the requests that are using the registry
	listable    chan struct{}  // closed when every tool has been tried, or after listWait
	nameLimit   toolname.Limit
	stopLoading context.CancelFunc
}

// servedTool is the loading state of one configured tool. Only its own goroutine,
// in Server.load, writes to it.
type servedTool struct {
	name    string
	rivals  []string      // the tools that can change its operations' names
	tried   chan struct{} // closed once outcome is set
	outcome atomic.Pointer[loadOutcome]
	last    *loadOutcome // before the swap, or at the attempt before; may be nil
}

// loadOutcome is the result of one attempt to load a tool. It never changes.
type loadOutcome struct {
	listed []*servedOperation
	err    error
	faults string // what was logged, so that the same is not logged again
}

// servedOperation is what an MCP name stands for in the registry.
type servedOperation struct {
	uses, tool string
	listed     *mcp.Tool
}

// newToolSet starts to load each tool of reg. The tools of the set before keep a
// fault that is unchanged from being logged at each swap.
func (s *Server) newToolSet(reg *registry.Registry, before []*servedTool) *toolSet {
	ctx, cancel := context.WithCancel(context.Background())
	set := &toolSet{registry: reg, nameLimit: s.nameLimit, listable: make(chan struct{}), stopLoading: cancel}
	last := make(map[string]*loadOutcome, len(before))
	for _, old := range before {
		last[old.name] = old.outcome.Load()
	}
	rivals := toolname.Rivals(reg.Tools())
	for _, name := range reg.Tools() {
		t := &servedTool{name: name, rivals: rivals[name], tried: make(chan struct{}), last: last[name]}
		set.tools = append(set.tools, t)
		go s.load(ctx, set, t)
	}
	go func() {
		defer close(set.listable)
		defer s.ready.Store(true)
		timer := time.NewTimer(listWait)
		defer timer.Stop()
		for _, t := range set.tools {
			select {
			case <-t.tried:
			case <-timer.C:
				return
			}
		}
	}()
	return set
}

// load tries to load one tool, and again after a failure that may pass.
func (s *Server) load(ctx context.Context, set *toolSet, t *servedTool) {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, min(4*pause, lastPause) {
		info, err := set.registry.Describe(ctx, t.name)
		outcome := &loadOutcome{err: err, faults: fmt.Sprint(info.Type, info.Warnings, err)}
		if err == nil {
			outcome.listed = set.add(info, t.rivals)
		}
		t.outcome.Store(outcome)
		late := isClosed(set.listable)
		if t.last == nil || t.last.faults != outcome.faults {
			s.logLoad(t.name, info, err)
		}
		t.last = outcome
		if attempt == 1 {
			close(t.tried)
		}
		if err == nil && late {
			s.notifyListChanged()
		}
		if again := errors.Is(err, abi.Busy) || isOutOfReach(err) || errors.Is(err, abi.Timeout) && attempt < loadAttempts; !again {
			return
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// isOutOfReach reports whether a module's source is down, and so may come back.
func isOutOfReach(err error) bool {
	return errors.Is(err, abi.Unavailable) && errors.Is(err, modulefile.ErrNotSupplied)
}

func (s *Server) logLoad(name string, info registry.ToolInfo, err error) {
	switch {
	case errors.Is(err, abi.Canceled), errors.Is(err, abi.Unavailable) && !isOutOfReach(err): // the server has moved on
	case err != nil:
		s.log.Error("a tool is not served", "tool", name, "error", err.Error())
	case len(info.Operations) == 0:
		s.log.Warn("a mock is not served, since it declares no operation", "tool", name)
	}
	for _, warning := range info.Warnings {
		s.log.Warn("a module has a fault", "tool", name, "fault", warning)
	}
}

// add makes a tool's operations callable, and returns their descriptions.
func (set *toolSet) add(info registry.ToolInfo, rivals []string) (listed []*servedOperation) {
	var uses []string
	for _, op := range info.Operations {
		uses = append(uses, op.Uses)
	}
	names := toolname.Assign(rivals, uses, set.nameLimit)
	for _, op := range info.Operations {
		listed = append(listed, &servedOperation{uses: op.Uses, tool: op.Tool, listed: &mcp.Tool{
			Name:         names[op.Uses],
			Description:  op.Description,
			InputSchema:  inputSchema(op),
			OutputSchema: outputSchema(op.OutputSchema),
			Annotations:  &mcp.ToolAnnotations{ReadOnlyHint: !op.Reach.Writes, OpenWorldHint: &info.Reach.OpenWorld},
		}})
		set.operations.Store(names[op.Uses], listed[len(listed)-1])
	}
	return listed
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

package runtime

import (
	"fmt"

	"github.com/wasmtool/wasmtool/internal/sandbox/memory"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/text"
)

// pageFuel is the price of a new page of memory. It pays for the faults of the
// page's first touch, which cannot be counted alike on every run.
const pageFuel = 48 << 10

// permitGrowth serves wasm.HookGrow.
func (i *instance) permitGrowth(stack []uint64) error {
	pages := int64(stack[0])
	size := (pages + int64(stack[1])) * wasm.PageSize
	stack[0] = 0
	if err := i.Charge(importFuel); err != nil {
		return err
	}
	if own := int64(i.program.MaxPages) * wasm.PageSize; size > own && own < i.tool.spec.Limits.Memory {
		i.run.refusedGrowth = fmt.Sprintf("it asked for %s, and its module declares a maximum of %s", text.Size(size), text.Size(own))
		return nil
	}
	if fits, err := i.makeRoom(size + i.extra); !fits {
		return err
	}
	memory.PlanPages(i.Memory(), len(i.Memory()), int(size), wasm.HugePagesEnd)
	i.trimSlice(int(size))
	stack[0] = 1
	return i.Charge(pages * pageFuel)
}

// Hold implements convention.Guest.
func (i *instance) Hold(bytes int64) (bool, error) {
	fits, err := i.makeRoom(int64(len(i.Memory())) + i.extra + bytes)
	if fits {
		i.extra += bytes
	}
	return fits, err
}

// makeRoom reports whether the instance may be that large. The guest can handle
// a refusal by its own limit. One for lack of room in the budget ends the call
// instead, so that no output depends on what other calls were doing.
func (i *instance) makeRoom(size int64) (bool, error) {
	if limit := i.tool.spec.Limits.Memory; size > limit {
		i.run.refusedGrowth = fmt.Sprintf("it asked for %s, and the memory limit is %s", text.SizeOver(size, limit), text.Size(limit))
		return false, nil
	}
	if more := size + i.program.Overhead - i.reserved; more > 0 {
		if err := i.tool.runtime.pool.grow(i, more); err != nil {
			return false, err
		}
	}
	return true, nil
}

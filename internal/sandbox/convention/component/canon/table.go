package canon

import (
	"slices"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// handleBytes is what a handle counts against the memory limit: its entry, and a
// small object behind it.
const handleBytes = 256

// keptEntries is the most room that a table keeps for the next call. A reset gives the
// handles' memory back to the budget, so an idle instance must not hold on to it.
const keptEntries = 1024

// Table holds the resources to which one instance has handles. A handle is a position
// in it, from 1. The table counts against the guest's memory limit at its largest.
type Table struct {
	guest   Guest
	entries []entry
	free    []uint32 // handles to use again, the last first
	passed  []uint32 // handles that the Lift in progress has met
}

type entry struct {
	resource string // empty if the entry is free
	value    wit.Value
	// lent and given say how the Lift in progress has met it.
	lent, given bool
}

// NewTable returns an empty table.
func NewTable(guest Guest) *Table { return &Table{guest: guest} }

// Add gives the guest a handle to a resource, named as in [wit.Type].
func (t *Table) Add(resource string, value wit.Value) (uint32, error) {
	if last := len(t.free) - 1; last >= 0 {
		handle := t.free[last]
		t.free, t.entries[handle-1] = t.free[:last], entry{resource: resource, value: value}
		return handle, nil
	}
	// It is entered even if it does not fit, so that the reset drops it.
	t.entries = append(t.entries, entry{resource: resource, value: value})
	fits, err := t.guest.Hold(handleBytes)
	if !fits && err == nil {
		err = trap("has %d handles open, and there is no memory for more", len(t.entries))
	}
	return uint32(len(t.entries)), err
}

func (t *Table) find(resource string, handle uint32) (*entry, error) {
	if handle == 0 || int64(handle) > int64(len(t.entries)) || t.entries[handle-1].resource == "" {
		return nil, trap("used the handle %d, which is not open", handle)
	}
	e := &t.entries[handle-1]
	if e.resource != resource {
		return nil, trap("used the handle %d as %.100q, but it is %.100q", handle, resource, e.resource)
	}
	return e, nil
}

// Get returns what a handle refers to, and traps unless that is such a resource.
func (t *Table) Get(resource string, handle uint32) (wit.Value, error) {
	e, err := t.find(resource, handle)
	if err != nil {
		return nil, err
	}
	return e.value, nil
}

// Remove is like Get, and also closes the handle.
func (t *Table) Remove(resource string, handle uint32) (wit.Value, error) {
	value, err := t.Get(resource, handle)
	if err == nil {
		t.release(handle)
	}
	return value, err
}

func (t *Table) release(handle uint32) {
	t.entries[handle-1], t.free = entry{}, append(t.free, handle)
}

// lift finds an argument. One that is given away cannot be another argument as well.
func (t *Table) lift(of *wit.Type, handle uint32) (wit.Value, error) {
	e, err := t.find(of.Resource, handle)
	switch {
	case err != nil:
		return nil, err
	case e.given || (e.lent && of.Kind == wit.Own):
		return nil, trap("gave the handle %d away, and used it again in the same call", handle)
	case !e.lent:
		t.passed = append(t.passed, handle)
	}
	e.lent, e.given = of.Kind == wit.Borrow, of.Kind == wit.Own
	return e.value, nil
}

// endLift closes the handles that were given away. After a failure nobody has taken
// their resources, so they stay for the reset to drop.
func (t *Table) endLift(succeeded bool) {
	for _, handle := range t.passed {
		e := &t.entries[handle-1]
		if e.given && succeeded {
			t.release(handle)
		}
		e.lent, e.given = false, false
	}
	t.passed = t.passed[:0]
}

// SavedTable is a table in a snapshot. Instances share it, and never change it. The
// zero value is an empty table.
type SavedTable struct {
	entries []entry
	free    []uint32
}

// Save returns the table's state, with each resource passed through duplicate.
func (t *Table) Save(duplicate func(wit.Value) wit.Value) SavedTable {
	return SavedTable{entries: appendCopies(nil, t.entries, duplicate), free: slices.Clone(t.free)}
}

// Restore drops every open resource, the latest handle first, and takes on a saved state.
func (t *Table) Restore(saved SavedTable, duplicate func(wit.Value) wit.Value, drop func(wit.Value)) {
	for _, e := range slices.Backward(t.entries) {
		if e.resource != "" {
			drop(e.value)
		}
	}
	if clear(t.entries); cap(t.entries) > keptEntries {
		t.entries, t.free, t.passed = nil, nil, nil
	}
	t.entries, t.free = appendCopies(t.entries[:0], saved.entries, duplicate), append(t.free[:0], saved.free...)
}

func appendCopies(to, from []entry, duplicate func(wit.Value) wit.Value) []entry {
	for _, e := range from {
		to = append(to, entry{resource: e.resource, value: duplicate(e.value)})
	}
	return to
}

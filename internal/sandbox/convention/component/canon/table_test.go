package canon

import (
	"reflect"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

var (
	own    = wit.New(wit.Type{Kind: wit.Own, Resource: "x#file"})
	borrow = wit.New(wit.Type{Kind: wit.Borrow, Resource: "x#file"})
)

func TestPassingHandles(t *testing.T) {
	socket := wit.New(wit.Type{Kind: wit.Borrow, Resource: "x#socket"})
	for name, test := range map[string]struct {
		first, second *wit.Type
		handles       []uint64
		trap          string
		staysOpen     bool
	}{
		"lent twice":           {borrow, borrow, []uint64{1, 1}, "", true},
		"given away":           {own, u32, []uint64{1, 0}, "", false},
		"lent, then given":     {borrow, own, []uint64{1, 1}, "used it again", true},
		"given, then lent":     {own, borrow, []uint64{1, 1}, "used it again", true},
		"given before a fault": {own, borrow, []uint64{1, 2}, "not open", true},
		"zero":                 {borrow, u32, []uint64{0, 0}, "not open", true},
		"of another resource":  {socket, u32, []uint64{1, 0}, `but it is "x#file"`, true},
	} {
		g := &guest{}
		o := g.options(wit.UTF8)
		g.lower(t, o, own, "the file", 1)
		got, err := Lift(o, of(wit.Tuple, test.first, test.second), test.handles, 2, g.budget())
		if test.trap != "" {
			wantError(t, name, err, abi.Trap, test.trap)
		} else if err != nil || got.([]wit.Value)[0] != "the file" {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		if _, err := Lift(o, own, []uint64{1}, 1, g.budget()); (err == nil) != test.staysOpen {
			t.Errorf("%s: giving it away afterwards: %v", name, err)
		}
	}
}

func TestATableIsRestoredByValue(t *testing.T) {
	duplicate := func(value wit.Value) wit.Value {
		if counter, ok := value.(*int); ok {
			return new(*counter)
		}
		return value
	}
	table := NewTable(&guest{})
	kept, _ := table.Add("r", new(1))
	freed, _ := table.Add("r", new(2))
	_, err := table.Remove("r", freed)
	check(t, err)
	saved := table.Save(duplicate)

	for range 2 {
		counter, _ := table.Get("r", kept)
		*counter.(*int) += 10
		if handle, _ := table.Add("r", new(3)); handle != freed {
			t.Errorf("the next handle is %d", handle)
		}
		var dropped []int
		table.Restore(saved, duplicate, func(value wit.Value) { dropped = append(dropped, *value.(*int)) })
		if !reflect.DeepEqual(dropped, []int{3, 11}) {
			t.Errorf("dropped %v", dropped)
		}
	}
}

func TestHandlesCountAgainstMemory(t *testing.T) {
	table := NewTable(&guest{maxHeld: handleBytes})
	for range 3 { // one at a time takes the room of one
		handle, err := table.Add("r", nil)
		check(t, err)
		_, err = table.Remove("r", handle)
		check(t, err)
	}
	_, _ = table.Add("r", nil)
	_, err := table.Add("r", nil)
	wantError(t, "a second handle", err, abi.Trap, "no memory for more")
}

func TestAResetFreesALargeTable(t *testing.T) {
	table := NewTable(&guest{})
	for range 2 * keptEntries {
		_, err := table.Add("r", nil)
		check(t, err)
	}
	for n := range uint32(2 * keptEntries) {
		_, err := table.Remove("r", n+1)
		check(t, err)
	}
	table.Restore(SavedTable{}, nil, nil)
	if room := max(cap(table.entries), cap(table.free)); room > keptEntries {
		t.Errorf("it keeps room for %d handles", room)
	}
}

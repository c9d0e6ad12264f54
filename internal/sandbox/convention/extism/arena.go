package extism

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
)

const (
	pageSize = 32 << 10
	// firstAddress keeps small offsets from the null handle out of every block.
	firstAddress = 16
	// blockOverhead is what a block costs in the arena's lists, with their spare room.
	blockOverhead = 64
	// reuseFrom is the size below which a freed block is left alone. Plugins free
	// a handle twice, and read it afterwards, and that must not touch a newer block.
	reuseFrom = 1 << 20
	// keptBlocks is the longest list of blocks that an idle instance holds on to.
	keptBlocks = 256
)

type page [pageSize]byte

// sparePages hold what other calls left in them. That cannot be read, because
// nothing past an arena's top is in reach, and extend clears what it adds.
var sparePages = sync.Pool{New: func() any { return new(page) }}

type block struct {
	address, length uint64
	live            bool
}

// arena is the memory that handles point into. It is paged, so that it grows
// without copying and holds what it is charged for.
type arena struct {
	pages  []*page
	top    uint64
	blocks []block          // in order of address
	freed  map[uint64][]int // positions in blocks by capacity, oldest first
}

// capacity rounds a length up to one of eight steps in each doubling, so that a
// freed block fits later lengths.
func capacity(length uint64) uint64 {
	step := max(uint64(1)<<bits.Len64(length)/16, 16)
	return (length + step - 1) / step * step
}

// footprint is the arena's cost on the host once it has that many more bytes.
func (a *arena) footprint(more uint64) int64 {
	if a.top+more == 0 {
		return 0
	}
	pages := (max(a.top, firstAddress) + more + pageSize - 1) / pageSize
	return int64(pages*pageSize) + int64(len(a.blocks)+1)*blockOverhead
}

// reuse returns the address of a freed block that now has the length, or 0.
func (a *arena) reuse(length uint64) uint64 {
	if a.top < reuseFrom {
		return 0
	}
	queue := a.freed[capacity(length)]
	if len(queue) == 0 {
		return 0
	}
	a.freed[capacity(length)] = queue[1:]
	b := &a.blocks[queue[0]]
	b.length, b.live = length, true
	return b.address
}

// extend adds a block of zeros.
func (a *arena) extend(length uint64) (address uint64) {
	from := a.top
	address = max(from, firstAddress)
	a.top = address + capacity(length)
	for uint64(len(a.pages))*pageSize < a.top {
		a.pages = append(a.pages, sparePages.Get().(*page))
	}
	for from < a.top {
		part := a.part(from, a.top-from)
		clear(part)
		from += uint64(len(part))
	}
	a.blocks = append(a.blocks, block{address: address, length: length, live: true})
	return address
}

// find returns the position of the live block at exactly that address.
func (a *arena) find(address uint64) (int, bool) {
	n, found := slices.BinarySearchFunc(a.blocks, address, func(b block, address uint64) int { return cmp.Compare(b.address, address) })
	return n, found && a.blocks[n].live
}

func (a *arena) length(handle uint64) uint64 {
	if n, live := a.find(handle); live {
		return a.blocks[n].length
	}
	return 0
}

func (a *arena) free(handle uint64) {
	n, live := a.find(handle)
	if !live {
		return
	}
	if a.freed == nil {
		a.freed = map[uint64][]int{}
	}
	size := capacity(a.blocks[n].length)
	a.blocks[n].live, a.freed[size] = false, append(a.freed[size], n)
}

// holds reports whether a range may be read and written.
func (a *arena) holds(address, length uint64) bool {
	return address >= firstAddress && address <= a.top && length <= a.top-address
}

// part returns as much of a range as lies in its first page.
func (a *arena) part(address, length uint64) []byte {
	rest := a.pages[address/pageSize][address%pageSize:]
	return rest[:min(uint64(len(rest)), length)]
}

func (a *arena) read(address uint64, into []byte) {
	for len(into) > 0 {
		n := copy(into, a.part(address, pageSize))
		address, into = address+uint64(n), into[n:]
	}
}

func (a *arena) write(address uint64, data []byte) {
	for len(data) > 0 {
		n := copy(a.part(address, pageSize), data)
		address, data = address+uint64(n), data[n:]
	}
}

// empty gives the pages back.
func (a *arena) empty() {
	for _, p := range a.pages {
		sparePages.Put(p)
	}
	clear(a.pages)
	a.pages, a.top, a.blocks, a.freed = a.pages[:0], 0, a.blocks[:0], nil
	if cap(a.blocks) > keptBlocks {
		a.blocks = nil
	}
}

// become copies another arena, which it does not change.
func (a *arena) become(other *arena) {
	a.empty()
	for n, from := range other.pages {
		to := sparePages.Get().(*page)
		copy(to[:], from[:min(pageSize, other.top-uint64(n)*pageSize)])
		a.pages = append(a.pages, to)
	}
	a.top, a.blocks = other.top, append(a.blocks, other.blocks...)
}

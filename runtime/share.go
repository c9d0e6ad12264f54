package runtime

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/text"
)

// The pool also counts memory by caller, so that one cannot take it all. A caller holds
// the instances of its calls and its reservations. Idle instances and snapshots are
// nobody's, and calls without a caller are held to no share.

// counted is what an instance takes of the budget at this moment.
func (i *instance) counted() int64 { return i.reserved - i.shared + i.buffered }

// hold counts bytes for a caller, and forgets one that holds nothing.
func (p *pool) hold(caller string, bytes int64) {
	if caller == "" {
		return
	}
	if held := p.held[caller] + bytes; held == 0 {
		delete(p.held, caller)
	} else {
		p.held[caller] = held
	}
}

// assign gives an instance to a caller, or with "" to nobody.
func (p *pool) assign(i *instance, caller string) {
	p.hold(i.caller, -i.counted())
	i.caller = caller
	p.hold(caller, i.counted())
}

// callerShare leaves to other callers as much again as a tool leaves to other tools, so
// that they can use the same tool.
func (p *pool) callerShare() int64 { return p.budget.Memory - 2*(p.budget.Memory/reservedShare) }

// isLittle reports whether so many bytes are too few to crowd anyone out.
func (p *pool) isLittle(bytes int64) bool { return bytes <= p.budget.Memory/reservedShare }

// withinShare reports whether a caller may add more bytes to an instance or message that
// has own bytes. One that holds little else, requests included, may have the whole budget.
func (p *pool) withinShare(caller string, own, more int64) bool {
	held := p.held[caller]
	return caller == "" || held+more <= p.callerShare() || p.isLittle(held-own)
}

// errFull says why a caller found no room.
func (p *pool) errFull(caller string) error {
	if held := p.held[caller]; held > p.budget.Memory/2 {
		return abi.Errorf(abi.Busy, "your calls are using %s, and one caller may have %s of the memory budget; try again when some have ended", text.Size(held), text.Size(p.callerShare()))
	}
	return p.errOthers()
}

func (p *pool) errOthers() error {
	return abi.Errorf(abi.Busy, "other calls are using the memory budget of %s; try again later, or raise the budget", text.Size(p.budget.Memory))
}

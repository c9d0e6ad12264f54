package wasi

import (
	"fmt"
	"path"
	"strings"

	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// maxRefusals bounds what one call can add to the audit trail, and how many of
	// the latest refusals are kept to explain a failure.
	maxRefusals  = 64
	maxShownPath = 200
	refusalCost  = 2 * systemCost
)

// refusal is something that the guest was denied, and saw only as an errno.
type refusal struct{ path, message string }

// refuse reports a denial and returns code. The format's first verb is for the path.
func (p *Process) refuse(code errno, guestPath, format string, args ...any) error {
	shown := printablePath(guestPath)
	return p.record(code, refusal{shown, fmt.Sprintf(format, append([]any{shown}, args...)...)})
}

func (p *Process) record(code errno, r refusal) error {
	if len(p.call.refusals) < maxRefusals {
		p.guest.Refused(p.call.function, r.message)
	}
	p.keep(r)
	if err := p.guest.Charge(refusalCost); err != nil {
		return err
	}
	return code
}

func (p *Process) keep(r refusal) {
	if len(p.call.refusals) == maxRefusals {
		p.call.refusals = p.call.refusals[1:]
	}
	p.call.refusals = append(p.call.refusals, r)
}

// Refuse reports the denial of something other than a file. An error ends the call.
func (p *Process) Refuse(message string) error {
	if err := p.record(errPermission, refusal{message: message}); ErrorName(err) == "" {
		return err
	}
	return nil
}

// NoteRefusal keeps for [Process.RefusalBehind] a failure that has been reported already.
func (p *Process) NoteRefusal(message string) { p.keep(refusal{message: message}) }

func printablePath(guestPath string) string {
	return text.Printable(text.Clip(guestPath, maxShownPath))
}

// RefusalBehind returns the refusal of this call that best explains a failure, or
// "" if there was none. Programs probe for many files as they start, so that is
// the one whose path or name the failure mentions, and else the latest.
func (p *Process) RefusalBehind(failure string) (message string) {
	best := 0
	for _, r := range p.call.refusals {
		mentioned := 0
		if name := path.Base(r.path); mentions(failure, r.path) {
			mentioned = len(r.path)
		} else if strings.Contains(name, ".") && mentions(failure, name) { // a bare word could be anything
			mentioned = 1
		}
		if mentioned >= best {
			best, message = mentioned, r.message
		}
	}
	return message
}

// mentions is false where the name is only the start of a longer path.
func mentions(failure, name string) bool {
	return len(name) > 1 && strings.Count(failure, name) > strings.Count(failure, name+"/")
}

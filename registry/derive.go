package registry

import (
	"cmp"
	"maps"
)

// Derive is [New] for a host that reloads. The new registry shares r's budget
// and compiled modules, so it keeps r's Engine, Budget, cache and PortableReset
// whatever opts says. Each tool in keep that both registries have is shared as
// it is, with its grants, its catalog and its state. The two can be used
// together, and closed in any order.
func (r *Registry) Derive(opts Options, keep ...string) (*Registry, error) {
	// What is checked is what will run: r's cache, and the kept tools as they are.
	opts.Tools = maps.Clone(opts.Tools)
	opts.Usage = cmp.Or(opts.Usage, r.usage)
	kept := make(map[string]*tool, len(keep))
	for _, name := range keep {
		kept[name] = r.tools[name]
		if _, named := opts.Tools[name]; named && kept[name] != nil {
			opts.Tools[name] = kept[name].spec
		}
	}
	if err := opts.check(r.cacheDir); err != nil {
		return nil, err
	}
	r.closing.RLock()
	defer r.closing.RUnlock()
	if r.closed {
		return nil, errClosed()
	}
	return assemble(r.runtime, r.cacheDir, &opts, kept)
}

// Package ocitest is a small OCI registry in memory, for the tests that may need only
// Go and for faults that a real registry will not make. It also builds images in the
// layouts that others publish. Its repositories all share one set of tags.
package ocitest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Registry is an http.Handler. The zero value is an empty registry.
type Registry struct {
	// Requests counts what it has been asked.
	Requests atomic.Int64
	content  sync.Map // of []byte, by tag or digest
}

// Digest returns that of content, as sha256:HEX.
func Digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// Put stores content under its digest, which it returns, and under any further names.
func (r *Registry) Put(content []byte, names ...string) string {
	for _, name := range append(names, Digest(content)) {
		r.content.Store(name, content)
	}
	return Digest(content)
}

// Get returns what is stored under a tag or a digest, or nil.
func (r *Registry) Get(name string) []byte {
	stored, _ := r.content.Load(name)
	content, _ := stored.([]byte)
	return content
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.Requests.Add(1)
	name := path.Base(request.URL.Path)
	switch content := r.Get(name); {
	case request.Method == http.MethodPost:
		w.Header().Set("Location", request.URL.Path+"upload")
		w.WriteHeader(http.StatusAccepted)
	case request.Method == http.MethodPut:
		content, _ = io.ReadAll(request.Body) // a short one gets another digest
		w.Header().Set("Docker-Content-Digest", r.Put(content, name))
		w.WriteHeader(http.StatusCreated)
	case content == nil || strings.Contains(request.URL.Path, "/referrers/"):
		http.NotFound(w, request)
	default:
		var document struct{ MediaType string }
		if json.Unmarshal(content, &document) == nil && document.MediaType != "" {
			w.Header().Set("Content-Type", document.MediaType)
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write(content) // the client may have left
	}
}

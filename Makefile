MODULES  := $(dir $(wildcard go.mod bench/go.mod adapter/*/go.mod))
VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null)
TARGETS  ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
FUZZTIME ?= 10m
# The last release, whose Go API every later one keeps.
RELEASED := 2d368f9
# The race detector is kept out of wazero's code generator, which it would slow
# tenfold. Spare no package that holds a sync.Map: the linker may pick its
# unmarked copy, and races are then invented.
SPARED   := $(addprefix github.com/tetratelabs/wazero/internal/engine/wazevo/,ssa frontend backend/...)
RACE     := -race $(SPARED:%=-gcflags=%=-race=false)
# These packages share nothing between goroutines, and would take minutes under the detector.
SERIAL   := /(guests|sdk|examples|internal/(cli|schema|modelschema|resultview|toolname|testing|sandbox/(wasm|linker|.*/canon)))(/|$$)
# These would have it compile gRPC and the database and OCI clients as well.
LARGE    := /(cmd|tracing|state|catalog/postgres|config/remote|internal/(remote|pgpool))(/|$$)
RACED    ?= $$(go list ./... | grep -v -E -e '$(SERIAL)' -e '$(LARGE)')

# Most of a test run is compiling, which is quicker with fewer collections, with no
# debugger's tables, and without the vetting that make lint does anyway. As GOFLAGS,
# the setting reaches the builds that tests start, which then share the cache.
GO_TEST  = GOGC=400 GOFLAGS='$(shell go env GOFLAGS) -gcflags=all=-dwarf=false' go test -vet=off

in_each_module = set -e; for module in $(MODULES); do (cd $$module && $(1)); done

.PHONY: build guests test test-race test-integration apidiff soak fuzz fmt vet lint bench dist

# TAGS=wasmtime adds the second engine, which needs cgo.
build:
	go build -trimpath -tags '$(TAGS)' -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/wasmtool

# Rebuilds the committed modules. Those written as text need wat2wasm.
guests:
	go generate ./guests
	set -e; for wat in $$(git ls-files "*.wat"); do wat2wasm --debug-names $$wat -o $${wat%.wat}.wasm; done

test:
	$(GO_TEST) $(TESTFLAGS) ./...
	cd adapter/eino && $(GO_TEST) $(TESTFLAGS) ./...

# The tests again, under the race detector, which needs a C compiler.
test-race:
	$(GO_TEST) $(RACE) $(TESTFLAGS) $(RACED)

# The comparison with Extism, and the tests that need other toolchains or a server. Then,
# on wasmtime, those of make test and those that run other languages' guests.
test-integration:
	cd bench && $(GO_TEST) $(TESTFLAGS) ./...
	$(GO_TEST) -tags integration -run '^TestIntegration' -timeout 20m $(TESTFLAGS) $$(grep -rl --include '*_test.go' '^func TestIntegration' . | xargs -n 1 dirname | sort -u)
	$(GO_TEST) -tags integration,wasmtime -skip '^TestIntegration' $(TESTFLAGS) $$(scripts/engine-packages)
	$(GO_TEST) -tags integration,wasmtime -run '^TestIntegration' $(TESTFLAGS) $$(scripts/engine-packages | grep -E '/(sdk/conformance|codemode|internal/sandbox/(wasm|quickjs|convention/component))$$')
	$(GO_TEST) -tags integration,wasmtime -run Engine $(TESTFLAGS) ./cmd/wasmtool

apidiff:
	scripts/apidiff $(RELEASED)

soak:
	go test -tags '$(TAGS)' -run '^TestSoak$$' -count 1 -timeout 1h -v ./registry -soak 1000000
	go test -tags '$(TAGS)' -run '^TestSoak$$' -count 1 -timeout 1h -v ./adapter/mcpserver -soak 2000

fuzz:
	GOFLAGS='$(shell go env GOFLAGS) -tags=$(TAGS)' scripts/fuzz $(FUZZTIME) '$(ONLY)'

fmt:
	gofmt -w .

vet:
	$(call in_each_module,go vet -tags integration ./...)

lint:
	$(call in_each_module,golangci-lint run ./...)
	sdk/lint
	scripts/lint-js
	scripts/lint-python
	shellcheck .ci/run scripts/* sdk/lint

# ONLY is a pattern for the groups to run, such as ONLY='echo|compute'.
bench:
	cd bench && go run . -only '$(ONLY)'

dist:
	scripts/dist '$(or $(VERSION),dev)' $(TARGETS)

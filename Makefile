# Tools are pinned here, so that no go.mod has to require them.
STATICCHECK = honnef.co/go/tools/cmd/staticcheck@v0.8.2
APIDIFF     = golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
GOLANGCI    = v2.16.0
NEXT_GO     = go1.27.3

TOOLS   = $(CURDIR)/.tools
MODULES = $(patsubst %/go.mod,%,$(shell find . -name go.mod -not -path '*/testdata/*'))
PUBLIC  = . sync queued debughttp vet cluster cluster/clustertest prom
TARGETS = linux/arm64 linux/riscv64 darwin/arm64 windows/amd64 js/wasm

# The packages whose tests run goroutines against each other, and those whose
# tests run the go command.
LOCKS   = $(filter-out $(TOOLING),$(call tested,./...))
TOOLING = $(call tested,./cmd/... ./vet/... ./internal/e2e)
tested  = $(subst $(shell go list -m),.,$(shell go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' $1))

.PHONY: test test-locks test-tooling test-cluster test-prom test-matrix test-cluster-race explore stress bench
.PHONY: test-command lint api-check cross test-arm64 test-next-go test-golangci

test: test-locks test-prom
	go test ./vet/...

test-locks:
	go test -cpu 2 $(LOCKS)

test-matrix:
	go test -short -cpu 8 $(LOCKS)
	go test -race -short -cpu 8 $(LOCKS)
	GOARCH=386 go test -short -cpu 1 $(LOCKS)
	GOEXPERIMENT=goroutineleakprofile go test -run '^TestA12_' ./internal/conformance

test-prom:
	cd prom && go test ./...
	cd examples/wallet && go test .

test-tooling:
	go test $(filter-out ./vet/% ./vet,$(TOOLING))
	cd golangci && go test ./...

# Each of these compiles more of the standard library under the overlay.
test-command:
	go test ./cmd/synchronized -run '^Test(RaceDetector|StandardLibrarysOwn|ErrorsOfTheUsers|ProfileOf)' -long

test-golangci:
	cd golangci && go test -count=1 -timeout 30m -run WithGolangciLint -golangci $(GOLANGCI)

test-cluster:
	cd cluster && go test ./...
	sh cluster/internal/installcheck.sh

test-cluster-race:
	cd cluster && go test -race ./...

explore:
	go test -count=1 -tags explore -v ./internal/explore/...

# Each stress test runs for this long, without and then with the race detector.
STRESS = 35s
stress:
	go test -count=1 -timeout 0 -v -run '^TestStress' ./internal/conformance -stress $(STRESS)
	go test -count=1 -timeout 0 -v -run '^TestStress' -race ./internal/conformance -stress $(STRESS)

BENCH = -chart ../docs/speed.svg
bench:
	cd bench && go run . $(BENCH)
	cd cluster && go run ./internal/bench

# The packages that have a file for the race detector's build alone.
RACE_ONLY = $(sort $(dir $(shell grep -rl --include='*.go' '^//go:build race' ./internal)))
lint: $(TOOLS)/staticcheck
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	for m in $(MODULES); do (cd $$m && go vet ./... && $(TOOLS)/staticcheck ./...) || exit 1; done
	go vet -tags explore ./internal/... && $(TOOLS)/staticcheck -tags explore ./internal/...
	go vet -tags synchronized_portable . ./internal/...
	go vet -race $(RACE_ONLY) && $(TOOLS)/staticcheck -tags race $(RACE_ONLY)
	cd bench && go vet -tags ours ./server && $(TOOLS)/staticcheck -tags ours ./server

# Each break of the API since this commit needs an entry in CHANGELOG.md.
RELEASE = 12153c8
api-check: $(TOOLS)/apidiff
	PATH="$(TOOLS):$$PATH" go run ./internal/apicheck $(RELEASE) $(PUBLIC)

cross:
	for t in $(TARGETS); do GOOS=$${t%/*} GOARCH=$${t#*/} go build . ./sync ./queued || exit 1; done

# This needs qemu-aarch64, which Debian has in qemu-user. It keeps to one core,
# since on two it lets a load overtake even a store by package sync/atomic.
test-arm64:
	GOARCH=arm64 go test -short -exec 'taskset -c 0 qemu-aarch64' $(LOCKS)

test-next-go:
	GOTOOLCHAIN=$(NEXT_GO) go test -short $(LOCKS) $(TOOLING)

$(TOOLS)/staticcheck: Makefile
	GOBIN=$(TOOLS) go install $(STATICCHECK) && touch $@

$(TOOLS)/apidiff: Makefile
	GOBIN=$(TOOLS) go install $(APIDIFF) && touch $@

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX  ?= /usr/local
ARGS    ?=

LINT_VERSION := 2.15.0
LINT         := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint
CLIENTS      := cmd/internal/e2e/testdata/clients
REAL_CLIENTS := cmd/internal/realclients/testdata
PEERS        := cmd/wardroom-bench/testdata/peers
RELEASE       = wardroom-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

# The clients' packages, if there is a lock file to install them from.
CLIENT_MODULES := $(patsubst %/package-lock.json,%/node_modules,$(wildcard $(CLIENTS)/package-lock.json))

.PHONY: build run test test-quick test-eventstore test-faults test-mutants test-clients test-postgres-upgrade test-vm test-drain fuzz lint bench generate install dist needs-run needs-rigs needs-test

build:
	go build $(BUILD_FLAGS) -ldflags '-X github.com/wardroom-mcp/wardroom/cmd/internal/app.Version=$(VERSION)' -o bin/wardroom ./cmd/wardroom

run: needs-run build
	exec bin/wardroom serve $(ARGS)

test: needs-test $(CLIENT_MODULES)
	go test -race -timeout 40m ./...

# All but the end-to-end suites: no browser, virtual machine, Node or race detector.
test-quick: needs-run
	go test $$(go list ./... | grep -vE '/(cmd/(internal/e2e|wardroom|wardroom-bench)|adapters/rigs/vm)$$')

# The real clients are large, and would call home, so they run apart and with loopback only.
test-clients: needs-test
	@.ci/install bwrap chromedriver
	@node -e 'const [major, minor] = process.versions.node.split("."); if (major * 100 + +minor < 2219) { console.error(`Pi needs Node 22.19 or newer, not $${process.version}; put one first on PATH.`); process.exit(1) }'
	cd $(REAL_CLIENTS) && npm ci --no-audit --no-fund
	go test -count=1 -timeout 20m -tags realclients -exec 'bwrap --dev-bind / / --unshare-net' ./cmd/internal/realclients $(ARGS)

# The end-to-end suite with the log in EventStoreDB: a stand-in, unless WARDROOM_TEST_EVENTSTORE_URL is set.
test-eventstore: needs-test $(CLIENT_MODULES)
	WARDROOM_TEST_STORE=eventstoredb go test -race -timeout 40m ./eventstore/esdb/... ./cmd/internal/e2e $(ARGS)

SEED   ?= $(shell date +%s)
ROUNDS ?= 20

test-faults: needs-run
	go test -count=1 -timeout 60m -v ./cmd/wardroom -run 'NoFault|Killed' -faults.seed $(SEED) -faults.rounds $(ROUNDS)

test-mutants: needs-run
	.ci/mutants

# NEWER_POSTGRES is the bin folder of a later major version than the host's own.
test-postgres-upgrade: needs-run
	go test -count=1 -tags newerpostgres ./cmd/wardroom -run NewerPostgres

# The rigs' tests in virtual machines, one at a time, since they may be emulated.
test-vm: needs-test
	WARDROOM_TEST_RIG_BACKEND=vm go test -count=1 -p 1 -parallel 1 -timeout 90m -run 'TestA?Rig' ./cmd/internal/e2e ./cmd/wardroom $(ARGS)

test-drain: needs-run
	WARDROOM_DRAIN=2000 go test -count=1 -v -run TestAgentsDrain ./cmd/internal/e2e

FUZZTIME ?= 1m

fuzz:
	.ci/fuzz $(FUZZTIME)

lint: $(LINT)
	go vet ./...
	$(LINT) run

bench: build needs-rigs $(PEERS)/node_modules
	@.ci/install postgres pgbench ctags curl
	go run ./cmd/wardroom-bench $(ARGS)

generate: needs-run
	WARDROOM_UPDATE=1 go test -count=1 ./cmd/internal/... -run Generated

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/wardroom '$(DESTDIR)$(PREFIX)/bin/wardroom'

# Only here: the flag would compile every dependency once more than the tests do.
dist: BUILD_FLAGS = -trimpath
dist: build
	rm -rf 'dist/$(RELEASE)'
	mkdir -p 'dist/$(RELEASE)'
	cp -R bin/wardroom README.md CHANGELOG.md CONTRIBUTING.md docs $(wildcard LICENSE*) 'dist/$(RELEASE)'
	tar -C dist -czf 'dist/$(RELEASE).tar.gz' '$(RELEASE)'
	rm -rf 'dist/$(RELEASE)'

needs-run:
	@.ci/install postgres bwrap

needs-test: needs-rigs
	@.ci/install postgres curl node npm bwrap ssh-keygen
	@node -e 'if (parseInt(process.versions.node) < 20) { console.error(`The MCP clients that the tests drive need Node 20 or newer, not $${process.version}; put one first on PATH.`); process.exit(1) }'

# What the browser and desktop rigs run, their virtual machine, and the client for Android.
needs-rigs:
	@.ci/install bwrap chromedriver firefox WebKitWebDriver Xvfb xrandr xset xterm xdotool xclip openbox adb qemu kernel

%/node_modules: %/package-lock.json | needs-test
	cd $* && npm ci --no-audit --no-fund
	mkdir -p $@ && touch $@

# Without a lock file: backlog.md has a package for each platform, and npm ci wants them all.
$(PEERS)/node_modules: $(PEERS)/package.json | needs-test
	cd $(PEERS) && npm install --no-package-lock --no-audit --no-fund
	touch $@

$(LINT):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

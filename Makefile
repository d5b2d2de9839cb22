VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BINARY ?= bin/bosh-dns-repair
PREFIX ?= /usr/local
# The Linux binaries that dist and install put beside the program, for --ssh to send.
DIRECTOR_ARCHS ?= amd64 arm64

# Tests, lint and the binary are compiled alike, so that each package is compiled once, in whichever folder.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
# The Go tools take a fifth less time with more memory. It is not exported, since some tests limit the product's memory.
MORE_MEMORY = GOGC=400

TEST_PACKAGES = postgresql mariadb-server monit openssh-server openssh-client sudo bind9-dnsutils curl pgbouncer faketime
# For the alert rules, the dashboard and the templates of the BOSH release.
SWEEP_PACKAGES = prometheus ruby
# For the hosts in network namespaces. The libraries are for systemd-resolved and unbound, which are only unpacked.
NET_PACKAGES = bind9-dnsutils curl dbus-daemon iproute2 monit nftables util-linux \
	libevent-2.1-7 libnghttp2-14 libprotobuf-c1 libpython3.11 systemd

.PHONY: build help packages demo test test-quick test-race test-engines test-net test-real mutants sim bench docs dist bosh-release install lint

build: ## Build bin/bosh-dns-repair
	$(MORE_MEMORY) go build -buildvcs=false -tags urfave_cli_no_docs \
		-ldflags '-s -w -X main.version=$(VERSION)' -o '$(BINARY)' ./cmd/bosh-dns-repair

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s%s\n", $$1, $$2 }' Makefile

packages: ## Install all the Debian packages that the tests and the lint need
	@scripts/need $(sort $(TEST_PACKAGES) $(SWEEP_PACKAGES) $(NET_PACKAGES)) shellcheck

demo: build ## Break and repair a stand-in director
	@scripts/need postgresql bind9-dnsutils curl
	@go run ./internal/dev/demo '$(BINARY)'

test: ## Run the tests, on servers that they start. SWEEP=true adds every cut and kill, and the packaging
	@scripts/need $(TEST_PACKAGES) $(if $(SWEEP),$(SWEEP_PACKAGES))
	$(if $(SWEEP),E2E_SWEEP=true RAPID_CHECKS=5000 )go test -count=1 -vet=off -timeout 30m ./...

test-quick: ## Run the tests that need no server
	go test -short ./...

test-race: ## Run those of concurrent code under the race detector, which needs a C compiler
	@$(MORE_MEMORY) scripts/test-race

test-engines: ## Run the database tests on old and new PostgreSQL and MySQL
	@scripts/need $(TEST_PACKAGES)
	scripts/test-engines

test-net: ## Run the tests on hosts in network namespaces, as root
	@scripts/need $(NET_PACKAGES)
	cd internal/dev/nete2e && go test -count=1 -timeout 20m -vet=off -tags testnet

test-real: ## Run those, and the hosts' own tests, against the real bosh-dns in the folder BOSH_DNS
	@test -x '$(BOSH_DNS)/bosh-dns' -a -x '$(BOSH_DNS)/bosh-dns-health' || \
		{ echo 'Pass BOSH_DNS=DIR, a folder with the programs bosh-dns and bosh-dns-health.' >&2; exit 1; }
	$(MAKE) test-net BOSH_DNS='$(abspath $(BOSH_DNS))'
	BOSH_DNS='$(abspath $(BOSH_DNS))' go test -count=1 -timeout 20m -tags testnet ./internal/dev/testnet/...

mutants: ## Remove each guard in turn, in a copy, and fail unless a test notices
	@scripts/need postgresql mariadb-server
	$(MORE_MEMORY) go run ./internal/dev/mutants

sim: ## Run the simulation on 100,000 seeds
	go test -count=1 -timeout 2h ./internal/dev/sim -run Simulation -seeds 100000

bench: ## Measure the figures in docs/performance.md
	@scripts/need $(TEST_PACKAGES) time
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m -p 1 ./internal/dev/e2e ./internal/fleet
	@scripts/need $(NET_PACKAGES)
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m -tags testnet ./internal/dev/nete2e

docs: ## Rewrite docs/checks.md
	go run ./internal/dev/gendocs checks > docs/checks.md

bosh-release: ## Build the BOSH release in dist/
	VERSION='$(VERSION)' DIRECTOR_ARCHS='$(DIRECTOR_ARCHS)' scripts/bosh-release

dist: ## Build the archives and the BOSH release in dist/
	VERSION='$(VERSION)' DIRECTOR_ARCHS='$(DIRECTOR_ARCHS)' scripts/dist

install: build ## Install the program, its man page and completions under PREFIX
	VERSION='$(VERSION)' DIRECTOR_ARCHS='$(DIRECTOR_ARCHS)' scripts/install '$(BINARY)' '$(DESTDIR)$(PREFIX)'

lint: ## Run go vet, shellcheck and golangci-lint
	@scripts/need shellcheck
	$(MORE_MEMORY) go vet -tags testnet ./...
	$(MORE_MEMORY) scripts/lint

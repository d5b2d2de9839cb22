VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BINARY ?= bin/bosh-dns-repair
PREFIX ?= /usr/local

.PHONY: build test test-engines demo bench docs dist install lint

build:
	CGO_ENABLED=0 go build -trimpath -buildvcs=false -tags urfave_cli_no_docs \
		-ldflags '-s -w -X main.version=$(VERSION)' -o '$(BINARY)' ./cmd/bosh-dns-repair

demo: build
	@scripts/need postgresql
	@go run ./internal/dev/demo '$(BINARY)'

test:
	@scripts/need postgresql mariadb-server monit
	go test -count=1 -timeout 30m ./...

test-engines:
	@scripts/need postgresql mariadb-server monit
	scripts/test-engines

bench:
	@scripts/need postgresql mariadb-server time
	go test -run '^$$' -bench . -benchtime 1x -timeout 30m ./internal/dev/e2e

docs:
	go run ./internal/dev/gendocs checks > docs/checks.md

dist:
	VERSION='$(VERSION)' scripts/dist

install: build
	scripts/install '$(BINARY)' '$(DESTDIR)$(PREFIX)'

lint:
	go vet ./...
	scripts/lint

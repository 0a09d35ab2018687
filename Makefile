BINARY := $(CURDIR)/bin/dsh
TOOLS := $(CURDIR)/bin/tools
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
# RACE=1 builds the tests, and the binary that they drive, with the race detector.
GOFLAGS_RACE := $(if $(RACE),-race)
GOTESTSUM := gotest.tools/gotestsum@v1.13.0
HAVE_NPM := $(shell command -v npm)

.PHONY: build test lint cross generate dist test-install

build:
	CGO_ENABLED=0 go build -o $(BINARY) ./cmd/dsh

test: node_modules web/node_modules
	go build $(GOFLAGS_RACE) -o $(BINARY)-test ./cmd/dsh
	GOBIN=$(TOOLS) go install $(GOTESTSUM)
	DSH_BINARY=$(BINARY)-test $(TOOLS)/gotestsum -- $(GOFLAGS_RACE) -count=1 ./...

lint: node_modules web/node_modules
	GOBIN=$(TOOLS) go install $(GOLANGCI_LINT)
	$(TOOLS)/golangci-lint run
	go mod tidy -diff
	npm run --silent lint
	npm run --silent typecheck

cross:
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build ./...

generate:
	go generate ./...

node_modules web/node_modules: %node_modules: %package-lock.json
ifdef HAVE_NPM
	cd ./$* && npm ci --no-audit --no-fund
	touch $@
else
	@echo "npm is missing: tests that need Node or its packages will be skipped"
endif

dist: node_modules web/node_modules
	goreleaser release --clean $(if $(shell git tag --points-at HEAD),,--snapshot)
	go run ./release/pack npm dist

test-install: dist
	go test -tags install -count=1 ./release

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

test: bin/python node_modules web/node_modules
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

# The Python SDK without the runtime that it would bring, as the tests point it at ours.
bin/python:
	@if python3 -m pip --version >/dev/null 2>&1; then \
		python3 -m pip install --quiet --upgrade --target $@.new 'pydantic==2.13.4' && \
		python3 -m pip install --quiet --upgrade --target $@.new --no-deps 'deepseek-harness-sdk==0.2.1rc2' && mv $@.new $@; \
	else echo "Python or pip is missing: the test of the Python SDK will be skipped"; fi

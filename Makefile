# Works with GNU Make 3.81, which macOS ships.

VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Where init finds the action: this checkout's origin on github.com, at its tag or else its commit.
ORIGIN_REPO := $(shell git remote get-url origin 2>/dev/null | sed -nE 's,\.git/?$$,,; s,^(https://([^/]*@)?|(ssh://)?git@)github\.com[:/]([A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+)/?$$,\4,p')
ACTION_REF := $(if $(ORIGIN_REPO),$(ORIGIN_REPO)@$(shell git describe --tags --exact-match 2>/dev/null || git rev-parse HEAD))
# Every build is made as a release is: the tests then cover what ships, and all share Go's cache.
# A release has no debugging data, so the compiler makes none.
GO := CGO_ENABLED=0 go
FLAGS := -trimpath -gcflags=all=-dwarf=false
LDFLAGS := -s -w -X main.version=$(VERSION) -X main.actionRef=$(ACTION_REF)
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64.exe windows-arm64.exe
COPILOT_VERSION = $(shell sed -n 's/^const PinnedVersion = "\(.*\)"/\1/p' runtime/copilot/find.go)
# A script often waits for a child, so more run at once than there are cores.
AT_ONCE = $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
# The scripts build the binary that they drive, and Go's cache of results does not see it change. Vetting is left to make lint.
TEST_FLAGS = -count=1 -vet=off -parallel $(AT_ONCE)
COPILOT_DIR := .tools/copilot
GITHUB_DIR := .tools/github
EXTENSION_DIR := $${XDG_DATA_HOME:-$$HOME/.local/share}/gh/extensions/gh-factory

.PHONY: build demo test test-faults test-race test-race-scripts install lint docs bench dist clean copilot github-descriptions js-runners mcp-server

build:
	$(GO) build $(FLAGS) -ldflags '$(LDFLAGS)' -o bin/gh-factory ./cmd/gh-factory

demo: build
	@sh docs/example/demo.sh bin/gh-factory

test: copilot github-descriptions js-runners mcp-server
	$(GO) test $(FLAGS) $(TEST_FLAGS) -timeout 60m ./...

# The tag builds in the points at which a run is killed.
test-faults: copilot github-descriptions
	$(GO) test $(FLAGS) $(TEST_FLAGS) -timeout 45m -tags faults -run TestFault ./cmd/gh-factory

# The detector slows the binary down, so it drives only the scripts in which runs go side by side.
# It also passes over the tests that only wait for other programs. Without inlining, the SDKs compile much sooner.
RACE_TEST = go test -race -trimpath -gcflags='all=-dwarf=false -l' $(TEST_FLAGS) -timeout 30m
test-race: test-race-scripts
	$(RACE_TEST) -skip '^Test(APIIsCompatible|AsAnOrdinaryUser|DetectedCommandsPass|RealToolchains|RealYarn)' $$(go list ./... | grep -v /cmd/gh-factory)

test-race-scripts: copilot github-descriptions
	$(RACE_TEST) -tags faults -run '^Test(Fault)?Scripts$$/^(project|worker)' ./cmd/gh-factory

# `gh extension install .` works only once, and only in a folder named gh-factory.
# This replaces the link that it leaves, and a release with its manifest.
install: build
	@[ ! -L "$(EXTENSION_DIR)" ] || rm "$(EXTENSION_DIR)"
	@rm -f "$(EXTENSION_DIR)/gh-factory" "$(EXTENSION_DIR)/manifest.yml"
	@mkdir -p "$(EXTENSION_DIR)"
	@cp bin/gh-factory "$(EXTENSION_DIR)/gh-factory"
	@echo "Installed $(VERSION) in $(EXTENSION_DIR). Check it with: gh factory doctor"
	@command -v gh >/dev/null || echo 'gh is not on PATH: install it, or run bin/gh-factory, which works alone.' >&2

# These have code for one system alone.
SYSTEM_PACKAGES = $(addprefix ./,$(sort $(dir $(shell git ls-files '*_linux.go' '*_darwin.go'))))

# The linter's cache names files by their full path, so one shared with another checkout reports that checkout's findings.
lint:
	@command -v golangci-lint >/dev/null || { \
		echo 'make lint needs golangci-lint v2: see https://golangci-lint.run/docs/welcome/install/local/' >&2; exit 1; }
	GOOS=linux $(GO) vet $(FLAGS) ./...
	GOOS=linux $(GO) vet $(FLAGS) -tags faults ./controller/... ./cmd/gh-factory
	GOOS=darwin $(GO) vet $(FLAGS) $(SYSTEM_PACKAGES)
	CGO_ENABLED=0 GOFLAGS='$(FLAGS)' GOLANGCI_LINT_CACHE='$(CURDIR)/bin/lint-cache' golangci-lint run ./...

# Writes the commands' page from their help, and real output into the tutorial and the README.
docs: github-descriptions
	$(GO) test $(FLAGS) $(TEST_FLAGS) ./ghext ./cmd/gh-factory -run 'TestCommandsPageIsCurrent|TestTutorial' -update

bench: build copilot
	$(GO) run $(FLAGS) ./cmd/bench -copilot "$${COPILOT_CLI_PATH:-$(COPILOT_DIR)/node_modules/.bin/copilot}" $(BENCH_FLAGS)

# gh picks the release asset whose name ends in <os>-<arch>, and unpacks nothing.
dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%-*} GOARCH=$$(basename $${platform#*-} .exe) \
			$(GO) build $(FLAGS) -ldflags '$(LDFLAGS)' -o dist/gh-factory-$$platform ./cmd/gh-factory || exit 1; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) gh-factory-* > checksums.txt

clean:
	rm -rf bin dist .tools

# Installs the pinned Copilot CLI, unless it is there or COPILOT_CLI_PATH names another.
copilot:
	@[ -n "$$COPILOT_CLI_PATH" ] \
		|| grep -qs '"version": "$(COPILOT_VERSION)"' $(COPILOT_DIR)/node_modules/@github/copilot/package.json \
		|| { command -v npm >/dev/null && npm install --no-audit --no-fund --prefix $(COPILOT_DIR) @github/copilot@$(COPILOT_VERSION); } \
		|| echo 'The Copilot CLI could not be installed, so tests that need it will skip. Install npm, or set COPILOT_CLI_PATH.' >&2

# $(call npm-file,PACKAGE,PATH) takes one file from a package, unless it is there. The packages are large.
npm-file = [ -f $(GITHUB_DIR)/$(notdir $(2)) ] || ( \
	command -v npm >/dev/null && mkdir -p $(GITHUB_DIR) && work=$$(mktemp -d) && trap 'rm -rf "$$work"' EXIT \
	&& npm pack --loglevel error --pack-destination "$$work" $(1) >/dev/null \
	&& tar -xzf "$$work"/*.tgz -C "$$work" package/$(2) && mv "$$work"/package/$(2) $(GITHUB_DIR)/ )

# Installs GitHub's descriptions of its APIs, against which the tests' stand-in checks every request, and its example events.
github-descriptions:
	@{ $(call npm-file,@octokit/openapi@24.0.0,generated/api.github.com.json); } \
		&& { $(call npm-file,@octokit/graphql-schema@16.0.0,schema.graphql); } \
		&& { $(call npm-file,@octokit/webhooks-examples@7.6.1,api.github.com/index.json); } \
		|| echo "GitHub's API descriptions could not be installed, so tests that need them will skip. Install npm." >&2

# Installs the JavaScript test runners whose results the tests read.
js-runners:
	@[ -x .tools/js/node_modules/.bin/pnpm ] \
		|| { command -v npm >/dev/null && npm install --no-audit --no-fund --prefix .tools/js jest@29.7.0 mocha@11.7.2 vitest@3.2.4 vite@6.3.6 yarn@1.22.22 pnpm@10.13.1; } \
		|| echo 'Jest, Mocha and Vitest could not be installed, so tests that need them will skip. Install npm.' >&2

# Installs the MCP project's own example server, whose tools the tests call.
mcp-server:
	@[ -x .tools/mcp/node_modules/.bin/mcp-server-everything ] \
		|| { command -v npm >/dev/null && npm install --no-audit --no-fund --prefix .tools/mcp @modelcontextprotocol/server-everything@2026.8.31; } \
		|| echo 'The MCP server could not be installed, so tests that need it will skip. Install npm.' >&2

name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      - uses: golangci/golangci-lint-action@ba0d7d2ec06a0ea1cb5fa41b2e4a3ab91d21278a # v9.3.0
        with:
          version: v2.12.2
          install-only: true
      - run: make lint

  govulncheck:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...

  # Nothing here can pass by skipping: the tests require their programs, and the demo needs a sandbox.
  macos-sandbox:
    runs-on: macos-15
    timeout-minutes: 30
    env:
      CGO_ENABLED: "0"
      REQUIRE_PROGRAMS: "true"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      # The runner comes with Xcode, Java, Node.js, Python and Rust.
      - name: Install the programs that tests drive
        id: install
        run: |
          brew install pytest redis
          make js-runners
      - run: go vet ./...
      - run: go test -count=1 -v ./runtime/sandbox
      - name: Run the demo, and check what it prints
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          make demo
          go test -count=1 ./cmd/gh-factory -run 'TestScripts/^demo$'
      - name: Show what the sandbox refused
        if: failure()
        run: log show --last 30m --style compact --predicate 'sender == "Sandbox"' | tail -n 2000

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04]
        target: [test, test-race, test-faults]
        include:
          - {os: macos-15, target: test}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # A test compares the Go API with that of the released commits.
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
      # The runners come with gh, npm and cargo, and Ubuntu's with Chromium, which its apt has only as a snap.
      - name: Install the programs that tests drive
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -q
          sudo apt-get install -q -y --no-install-recommends \
            bash-completion bubblewrap fish procps python3-pip python3-pytest python3-venv redis-server systemd util-linux zsh
          # Ubuntu 24.04 denies bubblewrap, unshare and Chromium the user namespaces that they need.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          chromium --version
          go install github.com/nektos/act@v0.2.87
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          actionlint
      # A test that lacks a program skips on macOS, so this step makes sure of the Copilot CLI.
      - name: Install the programs that tests drive
        if: runner.os == 'macOS'
        run: |
          brew install redis
          python3 -m pip install --break-system-packages pytest
          make copilot
          test -x .tools/copilot/node_modules/.bin/copilot
      - if: matrix.target == 'test'
        run: cargo install --locked cargo-nextest@0.9.100
      - run: make ${{ matrix.target }}

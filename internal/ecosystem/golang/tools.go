package golang

import (
	"cmp"
	"path"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

var majorVersion = lazy.Regexp(`/v\d+$`)

// installTool provides the program of "go install PACKAGE@VERSION".
func installTool(_ *scan.Scanner, dir string, words []string) (string, scan.Provision) {
	name, _, _ := strings.Cut(words[len(words)-1], "@")
	return "", scan.Provision{Program: path.Base(majorVersion().ReplaceAllString(name, "")), Script: scan.InFolder(dir, strings.Join(words, " "))}
}

func toolset() scan.Toolset {
	return scan.Toolset{
		Ecosystem: registry,
		Programs: []scan.Program{
			{Names: "go", Args: `^test\b.* -(bench|fuzz)[ =]`, Unless: `-race|-cover`, Kind: scan.Measures},
			{Names: "go richgo gotest", Args: `^test\b`, Kind: scan.Test, Reports: true}, {Names: "gotestsum ginkgo", Kind: scan.Test},
			{Names: "go", Args: `^(vet|build)\b|^mod (verify|tidy -diff)|^install( -\S+)* \./`, Kind: scan.Lint},
			{Names: "go", Args: `^install .*\w+\.\w+/`, Kind: scan.Installs, Adapt: installTool},
			{Names: "go", Args: `^(fmt|fix|generate|mod (tidy|vendor|edit))\b`, Kind: scan.Rewrites},
			{Names: "go", Args: `^run \S+@|^tool govulncheck`, Kind: scan.Online}, {Names: "govulncheck", Kind: scan.Online},
			{Names: "go", Args: `^(get|mod download|env|list|clean|tool cover)\b`, Kind: scan.Quiet},
			{Names: "gofmt gofumpt goimports gci", Args: `(^| )(-\w*w|write)\b`, Kind: scan.Rewrites},
			{Names: "golangci-lint", Args: `^fmt`, Unless: `--diff`, Kind: scan.Rewrites},
			{Names: "gofmt gofumpt goimports golangci-lint staticcheck golint revive errcheck gosec ineffassign misspell", Kind: scan.Lint},
		},
	}
}

func ci() scan.CI {
	return scan.CI{
		Actions: map[string]scan.Action{
			"golangci/golangci-lint-action": func(with map[string]string) string { return strings.TrimSpace("golangci-lint run " + with["args"]) },
			"dominikh/staticcheck-action":   func(with map[string]string) string { return "staticcheck " + cmp.Or(with["packages"], "./...") },
		},
		Setups: map[string]scan.Setup{"actions/setup-go": {
			Tool: "go toolchain", VersionInput: "go-version", NeedsVersion: true, CacheInput: "cache",
			Oldest: scan.Tool{Name: "go", Version: "1.18"}, // The checks' flags need it.
		}},
		Incidental: `^(GOPATH|GOPROXY|GOTOOLCHAIN)$`, Homes: `GOBIN|GOPATH|GOROOT`,
	}
}

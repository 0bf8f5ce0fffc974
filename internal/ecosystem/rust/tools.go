package rust

import (
	"strings"

	"gh-factory/internal/ecosystem/scan"
)

func toolset() scan.Toolset {
	const toolchain = `^(\+\S+ |-\S+ )*`
	// A toolchain is rustup's to choose, and may well be missing under that name.
	onOwnToolchain := func(_ *scan.Scanner, _ string, words []string) (string, scan.Provision) {
		if strings.HasPrefix(words[1], "+") && !strings.Contains(words[1], "nightly") {
			return strings.Join(append([]string{words[0]}, words[2:]...), " "), scan.Provision{}
		}
		return "", scan.Provision{}
	}
	rust := scan.Setup{Tool: "rust", VersionInput: "toolchain"}
	return scan.Toolset{
		Ecosystem: registry,
		Programs: []scan.Program{
			{Names: "cargo cross", Args: toolchain + `(bench|fuzz|miri|mutants)\b`, Kind: scan.Measures},
			{Names: "cargo", Args: toolchain + `test\b.*--no-run|` + toolchain + `(check|build|clippy|doc|hack|machete|udeps|fmt\b.*--check)\b`, Kind: scan.Lint, Adapt: onOwnToolchain},
			{Names: "cargo", Args: toolchain + `(test|nextest r(un)?)\b`, Kind: scan.Test, Reports: true, Adapt: onOwnToolchain},
			{Names: "cargo", Args: toolchain + `(fmt|fix|update|generate-lockfile|add|remove)\b`, Kind: scan.Rewrites},
			{Names: "cargo", Args: toolchain + `publish\b`, Kind: scan.Publishes},
			{Names: "cargo", Args: toolchain + `(audit|deny|outdated|semver-checks|package|msrv|minimal-versions)\b`, Kind: scan.Online}, {Names: "cross", Kind: scan.Online},
			{Names: "cargo", Args: toolchain + `b?install\b`, Kind: scan.Installs},
			{Names: "cargo", Args: toolchain + `(fetch|clean|tree|metadata)\b`, Kind: scan.Quiet}, {Names: "rustup", Kind: scan.Quiet},
			{Names: "rustfmt", Unless: `--check`, Kind: scan.Rewrites}, {Names: "rustfmt", Kind: scan.Lint},
		},
		Actions: map[string]func(map[string]string) string{
			"actions-rs/cargo":          func(with map[string]string) string { return "cargo " + with["command"] + " " + with["args"] },
			"actions-rs/clippy-check":   func(with map[string]string) string { return "cargo clippy " + with["args"] },
			"actions-rust-lang/rustfmt": func(map[string]string) string { return "cargo fmt --all --check" },
		},
		Setups: map[string]scan.Setup{
			"dtolnay/rust-toolchain": rust, "actions-rs/toolchain": rust, "actions-rust-lang/setup-rust-toolchain": rust,
			"hecrj/setup-rust-action": {Tool: "rust", VersionInput: "rust-version"}, "taiki-e/install-action": {Tool: "cargo tools"},
		},
	}
}

package rust

import (
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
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
	}
}

func ci() scan.CI {
	rust := scan.Setup{Tool: "rust", VersionInput: "toolchain", Obstacle: needsUnstable}
	return scan.CI{
		Actions: map[string]scan.Action{
			"actions-rs/cargo":          func(with map[string]string) string { return "cargo " + with["command"] + " " + with["args"] },
			"actions-rs/clippy-check":   func(with map[string]string) string { return "cargo clippy " + with["args"] },
			"actions-rust-lang/rustfmt": func(map[string]string) string { return "cargo fmt --all --check" },
		},
		Setups: map[string]scan.Setup{
			"dtolnay/rust-toolchain": rust, "actions-rs/toolchain": rust,
			"actions-rust-lang/setup-rust-toolchain": {Tool: "rust", VersionInput: "toolchain", Obstacle: needsUnstable, CacheInput: "cache"},
			"hecrj/setup-rust-action":                {Tool: "rust", VersionInput: "rust-version", Obstacle: needsUnstable},
			"taiki-e/install-action":                 {Tool: "cargo tools"},
		},
		Incidental: `^(RUSTC_WRAPPER|RUSTUP_TOOLCHAIN)$`, Homes: `CARGO_HOME`, Subjects: []string{"--doc"},
	}
}

var unstable = lazy.Regexp(`nightly|miri|beta`)

func needsUnstable(uses string, with map[string]string) string {
	if unstable().MatchString(uses + with["toolchain"] + with["rust-version"]) {
		return "it needs a nightly or beta toolchain"
	}
	return ""
}

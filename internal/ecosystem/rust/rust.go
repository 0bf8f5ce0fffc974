// Package rust describes Rust and Cargo.
package rust

import (
	_ "embed" // for the steps
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

const registry scan.Ecosystem = "cargo"

//go:embed setup.yml.tmpl
var setupSteps string

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	toolchain := scan.VersionFile{Tool: "rust", Key: []string{"toolchain", "channel"}}
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans:    []func(*scan.Scanner){scanRust},
			Toolsets: []scan.Toolset{toolset()}, CI: ci(),
			Registries: map[scan.Ecosystem]scan.Registry{registry: {Name: lazy.Regexp(`^\w[\w-]*$`)}},
			Code:       map[string]scan.Ecosystem{".rs": registry},
			Manifests:  strings.Fields("cargo.toml rust-toolchain rust-toolchain.toml"), Settings: []string{".cargo/config", ".cargo/config.toml"},
			Locks: map[string]scan.Lock{"cargo.lock": {Manifests: "Cargo.toml", Follows: registry}},
			Tools: []string{"rust"}, VersionFiles: map[string]scan.VersionFile{"rust-toolchain": toolchain, "rust-toolchain.toml": toolchain},
			Channels: `(stable|beta|nightly)(-[\d-]+)?`,
		},
		Sandbox: descriptor.Sandbox{
			UserStores: userStores(),
			// Cargo has no stable command for its settings. Without the network, it names the address that it tried.
			Registries: map[string]string{"Cargo.toml": `CARGO_NET_RETRY=0 cargo search none 2>&1 | grep -o 'http.*/config.json'`},
			Variables:  []string{"RUSTUP_TOOLCHAIN"}, NetworkVariables: []string{"RUSTUP_DIST_SERVER"}, PathVariables: []string{"CARGO_HTTP_CAINFO"},
			Managers: map[string]string{"RUSTUP_HOME": ".rustup"},
			Caches:   map[string]string{"CARGO_HOME": "cargo"}, CachePrograms: []string{"cargo/bin"},
			Credentials: []string{".cargo/credentials", ".cargo/credentials.toml"},
			// Cargo finds the user's own as it looks in every folder above the workspace.
			HomeSettings:    []string{".cargo/config", ".cargo/config.toml"},
			ParentSettings:  strings.Fields(".cargo/config .cargo/config.toml rust-toolchain rust-toolchain.toml rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml"),
			ParentManifests: []string{"Cargo.toml"},
			ToolHomes:       []descriptor.ToolHome{{Variable: "CARGO_HOME", Folder: ".cargo", Stores: []string{"registry", "git", "bin"}}},
		},
		Languages: map[string]descriptor.Language{".rs": language()},
		Tests: descriptor.Tests{
			Files: []string{"**/tests/*.rs", "**/tests.rs"}, Config: []string{"**/{clippy.toml,.clippy.toml,.config/nextest.toml}"},
			NotSpecs:   []string{"**/*.rs"},
			Reports:    map[string]string{"Cargo.toml": "target/nextest/*/*.xml"},
			Definition: `#\[(?:\w+::)?test\]\s+(?:#\[.*\s+)*(?:async )?fn (\w+)`, Skip: `#\[ignore\b`,
			Harmless: `cargo (?:clippy|test)`, Linter: `clippy`, Runner: `nextest`,
			BuildError:   `^error\[E\d+\]|could not compile`,
			BadToolchain: `^error: (no such (sub)?command|toolchain '.*' is not installed|'cargo-\w+' is not installed|could not create temp file)|requires rustc \d`,
		},
		Messages:   descriptor.Messages{Offline: `dns error`},
		Output:     descriptor.Output{Folders: []string{"target"}},
		Pins:       map[string]descriptor.Pin{"rust": {Version: "RUSTUP_AUTO_INSTALL=0 rustc --version", Fallback: `RUSTUP_TOOLCHAIN=$(cd / && rustup default | cut -d" " -f1)`}},
		Workflow:   descriptor.Workflow{Steps: []string{setupSteps}, MissingPrograms: []string{"nextest"}},
		Toolchains: map[string]string{".rs": "rustc --version"},
	}
}

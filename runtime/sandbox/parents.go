package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// parentSettingsNames are files that tools look for in every folder above the one they run in.
func parentSettingsNames() []string {
	return strings.Fields(`.npmrc .yarnrc .yarnrc.yml .babelrc .browserslistrc .eslintrc .eslintrc.json .eslintrc.yml
		.prettierrc .prettierrc.json .editorconfig .cargo/config .cargo/config.toml rust-toolchain rust-toolchain.toml
		rustfmt.toml .rustfmt.toml clippy.toml .clippy.toml uv.toml ruff.toml .ruff.toml .golangci.yml .golangci.yaml .rubocop.yml
		.tool-versions .nvmrc .node-version .python-version .ruby-version .clang-format .clang-tidy .ignore .gitignore`)
}

// parentManifestNames are looked for too, but never opened: a tool would take
// their folder for a project that holds the workspace, and go on to list it.
func parentManifestNames() []string {
	return strings.Fields("package.json pnpm-workspace.yaml tsconfig.json Cargo.toml go.work pyproject.toml setup.cfg tox.ini pytest.ini")
}

// openParentSettings serves Landlock without a root of its own, the one method that
// cannot make a hidden file seem absent. It makes the settings above the workspace
// readable if they hold no credential, and returns those that stay unreadable.
func (s *Sandbox) openParentSettings(p policy) (unreadable []string) {
	if s.method.Mode != ModeLandlock || s.method.OwnRoot {
		return nil
	}
	offLimits := slices.Concat(s.options.Hidden, s.options.InstallFiles)
	manifests := parentManifestNames()
	names := append(parentSettingsNames(), manifests...)
	for _, folder := range parents(realPath(s.options.Workspace)) {
		for _, name := range names {
			file := filepath.Join(folder, name)
			if !isFile(file) || p.access(realPath(file)) != hidden {
				continue
			}
			if _, found := enclosing(realPath(file), offLimits); found || slices.Contains(manifests, name) || !harmless(file) {
				unreadable = append(unreadable, file)
			} else {
				p.grant(readable, file)
			}
		}
	}
	return unreadable
}

// harmless asks more of the files in which npm and Yarn keep tokens, which may go by any name or
// stand in an address: each line must be a plain remark, a switch, a number, or a known setting.
func harmless(file string) bool {
	if mayHoldCredential(file) {
		return false
	}
	if !slices.Contains([]string{".npmrc", ".yarnrc", ".yarnrc.yml"}, filepath.Base(file)) {
		return true
	}
	plain := regexp.MustCompile(`^(|[#;][A-Za-z .,]*(v1)?|[\w.-]+[ =:]+"?(true|false|\d+)"?|prefix[ =].*|` +
		`registry[ =]+"?https://registry\.(npmjs\.org|yarnpkg\.com)/?"?)$`)
	text, err := os.ReadFile(file)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if !plain.MatchString(strings.TrimSpace(line)) {
			return false
		}
	}
	return err == nil
}

// mentions passes output on, and notes which of the files it names.
type mentions struct {
	to           io.Writer
	files, named []string
	// tail lets a name span two writes.
	tail []byte
}

func (m *mentions) Write(p []byte) (int, error) {
	const maxPath = 4096
	if len(m.files) > 0 {
		m.tail = append(m.tail[max(0, len(m.tail)-maxPath):], p...)
	}
	for _, file := range m.files {
		if !slices.Contains(m.named, file) && bytes.Contains(m.tail, []byte(file)) {
			m.named = append(m.named, file)
		}
	}
	return m.to.Write(p)
}

// explain adds the cause and the fix for each file that was named.
func (m *mentions) explain() {
	for _, file := range m.named {
		fmt.Fprintf(m.to, "sandbox: commands may not read %s, and without user namespaces Landlock cannot hide that it exists; "+
			"allow user namespaces, or give --data-dir a folder that does not have this file above it\n", file)
	}
}

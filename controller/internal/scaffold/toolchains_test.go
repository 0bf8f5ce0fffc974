package scaffold

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gh-factory/skills/profile"
)

// choicesFor describes a repository with these files, whose CI takes the steps and then runs a test.
func choicesFor(steps string, given map[string]string) Choices {
	files := map[string]string{".github/workflows/ci.yml": "on: push\njobs: {a: {runs-on: x, steps: [" + steps + ", {run: prove}]}}"}
	maps.Copy(files, given)
	read := func(file string) ([]byte, error) { return []byte(files[file]), nil }
	return Choices{Profile: profile.Scan(profile.Source{Files: slices.Collect(maps.Keys(files)), Read: read})}
}

func TestACopiedStepSavesNoCache(t *testing.T) {
	for step, want := range map[string]map[string]string{
		"{uses: actions/setup-go@v5, with: {go-version: '1.22'}}": {"go-version": "1.22", "cache": "false"},
		"{uses: astral-sh/setup-uv@v5}":                           {"enable-cache": "false"},
		"{uses: actions-rust-lang/setup-rust-toolchain@v1}":       {"cache": "false"},
		"{uses: Actions-Rust-Lang/setup-rust-toolchain@v1}":       {"cache": "false"},
		"{uses: dtolnay/rust-toolchain@stable}":                   {},
	} {
		if steps := choicesFor(step, nil).SetupSteps(); len(steps) != 1 || !cmp.Equal(steps[0].With, want) {
			t.Errorf("%s gives %v", step, steps)
		}
	}
}

func TestAStepWithoutAUsableVersionIsNotCopied(t *testing.T) {
	modules := map[string]string{"go.mod": "module a\n\ngo 1.16\n"}
	for step, copied := range map[string]bool{
		"{uses: actions/setup-go@v5}":                                       false,
		"{uses: actions/setup-go@v5, with: {go-version: ^1.17.x}}":          false,
		"{uses: actions/setup-go@v5, with: {go-version-file: go.mod}}":      false,
		"{uses: actions/setup-go@v5, with: {go-version: 1.x}}":              true,
		"{uses: actions/setup-go@v5, with: {go-version: stable}}":           true,
		"{uses: actions/setup-node@v4}":                                     false,
		"{uses: actions/setup-python@v5}":                                   false,
		"{uses: actions/setup-java@v4, with: {distribution: zulu}}":         false,
		"{uses: actions/setup-node@v4, with: {node-version-file: .nvmrc}}":  true,
		"{uses: ruby/setup-ruby@v1}":                                        true,
		"{uses: dtolnay/rust-toolchain@master}":                             false,
		"{uses: dtolnay/rust-toolchain@master, with: {toolchain: stable}}":  true,
		"{uses: dtolnay/rust-toolchain@master, with: {toolchain: nightly}}": false,
	} {
		if steps := choicesFor(step, modules).SetupSteps(); (len(steps) > 0) != copied {
			t.Errorf("%s gives %v", step, steps)
		}
	}
}

func TestMissingNamesWhatNothingSetsUp(t *testing.T) {
	files := map[string]string{"composer.json": "{}", "Gemfile": "", ".rspec": "", "spec/a_spec.rb": "", "test/a.bats": ""}
	steps := "{uses: ruby/setup-ruby@v1}, {uses: taiki-e/install-action@nextest}, {run: cargo nextest run}, {run: staticcheck ./...}, {run: typos}"
	if diff := cmp.Diff([]string{"bats", "php", "staticcheck", "typos"}, choicesFor(steps, files).Missing()); diff != "" {
		t.Error(diff)
	}
}

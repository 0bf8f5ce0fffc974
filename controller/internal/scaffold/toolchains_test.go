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

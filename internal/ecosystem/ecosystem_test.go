package ecosystem

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"gh-factory/internal/ecosystem/scan"
)

// checkKept fails for anything of part that the sum lacks, such as a key that two ecosystems set.
func checkKept(t *testing.T, field string, sum, part reflect.Value, keys map[string]bool) {
	switch part.Kind() {
	case reflect.Struct:
		for i := range part.NumField() {
			checkKept(t, field+"."+part.Type().Field(i).Name, sum.Field(i), part.Field(i), keys)
		}
	case reflect.Map:
		for key := range part.Seq2() {
			name := field + " " + key.String()
			if keys[name] || !sum.MapIndex(key).IsValid() {
				t.Errorf("%s is set twice, or was lost", name)
			}
			keys[name] = true
		}
	case reflect.Slice:
		all, _ := reflect.TypeAssert[[]string](sum)
		own, _ := reflect.TypeAssert[[]string](part)
		if sum.Len() < part.Len() || slices.ContainsFunc(own, func(item string) bool { return !slices.Contains(all, item) }) {
			t.Errorf("%s lost some of %v", field, part)
		}
	case reflect.String:
		whole, err := regexp.Compile(sum.String())
		if err != nil || whole.MatchString("") || !strings.Contains(sum.String(), part.String()) {
			t.Errorf("%s is %q, which matches anything, lost %q, or is not valid: %v", field, sum, part, err)
		}
	default:
		t.Errorf("%s is a %s, which does not add up", field, part.Kind())
	}
}

func TestAllKeepsWhatEachEcosystemSays(t *testing.T) {
	keys := map[string]bool{}
	for _, e := range table() {
		checkKept(t, "", reflect.ValueOf(*All()), reflect.ValueOf(e), keys)
	}
}

func TestDescriptorsAreWellFormed(t *testing.T) {
	all := All()
	for _, pattern := range slices.Concat(all.Tests.Files, all.Tests.Support, all.Tests.Config, all.Output.Caches, all.Output.Files,
		all.Tests.Specs, all.Tests.NotSpecs, all.Tests.Vendored, all.Tests.Untested, all.Tests.Autoloaded) {
		if !doublestar.ValidatePattern(pattern) {
			t.Errorf("%s is not a pattern", pattern)
		}
	}
	for _, expressions := range []map[string]string{all.Tests.ConfigBlocks, all.Sandbox.PlainLines} {
		for name, expression := range expressions {
			if _, err := regexp.Compile(expression); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if regexp.MustCompile(all.Tests.Interpreter).NumSubexp() > 0 {
		t.Errorf("%s has a group that would be taken for the file that is run", all.Tests.Interpreter)
	}
	for _, home := range all.Sandbox.ToolHomes {
		if all.Sandbox.Caches[home.Variable] == "" {
			t.Errorf("%s has no folder in the cache", home.Variable)
		}
	}
}

// The scan's short cuts, and its lower case, must not hide a file that a descriptor names.
func TestScanFindsEveryManifest(t *testing.T) {
	rules := All().Profile
	files := slices.Clone(rules.Manifests)
	for name := range rules.Locks {
		files = append(files, name)
	}
	for _, suffix := range rules.ManifestSuffixes {
		files = append(files, "a"+suffix)
	}
	for _, settings := range rules.Settings {
		if strings.HasSuffix(settings, "/") {
			settings += "a.js"
		}
		files = append(files, settings)
	}
	for _, file := range files {
		file = path.Join("app", file)
		found := scan.Run(scan.Source{Files: []string{file}, Read: func(string) ([]byte, error) { return nil, nil }}, &rules)
		if !rules.IsManifest(file) || !slices.Contains(found.Manifests, file) {
			t.Errorf("%s is not taken for a manifest", file)
		}
	}
}

func TestNoExtensionHasTwoLanguages(t *testing.T) {
	seen := map[string]bool{}
	for key := range All().Languages {
		for extension := range strings.FieldsSeq(key) {
			if seen[extension] {
				t.Errorf("%s is described twice", extension)
			}
			seen[extension] = true
		}
	}
}

func TestToolchainScript(t *testing.T) {
	want := "env -u HOME -u TMPDIR -u PWD -u PATH -u JAVA_TOOL_OPTIONS -u npm_config_logs_dir | sort\nnode --version\nrustc --version"
	if got := ToolchainScript([]string{"README", "a.rs", "b.rs", "web/c.ts"}); got != want {
		t.Errorf("got %q", got)
	}
}

func TestReportPatterns(t *testing.T) {
	want := []string{"target/nextest/*/*.xml", "app/build/test-results/**/*.xml"}
	if got := ReportPatterns([]string{"Cargo.toml", "app/build.gradle.kts", "go.mod"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhichInstallsPutProgramsOnPath(t *testing.T) {
	if !InstallsPrograms([]string{"Go", "Python"}) || InstallsPrograms([]string{"Go", "Rust"}) {
		t.Errorf("those that do are %q", All().InstallsPrograms)
	}
}

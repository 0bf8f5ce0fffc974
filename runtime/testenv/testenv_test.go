package testenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// ending records how a test would have ended.
type ending struct {
	testing.TB
	calls []string
}

func (e *ending) Fatalf(string, ...any) { e.calls = append(e.calls, "fail") }
func (e *ending) Skipf(string, ...any)  { e.calls = append(e.calls, "skip") }

func TestAMissingProgramFailsWhenProgramsAreRequired(t *testing.T) {
	t.Setenv("CI", "")
	for required, want := range map[string]string{"": "skip", "true": "fail"} {
		t.Setenv("REQUIRE_PROGRAMS", required)
		e := &ending{TB: t}
		if Program(e, "no-such-program", "install it"); len(e.calls) == 0 || e.calls[0] != want {
			t.Errorf("REQUIRE_PROGRAMS=%s gave %v, want %s", required, e.calls, want)
		}
	}
}

func TestTheWorkflowRequiresProgramsForTheSandboxOnMacOS(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(packageDir, "../../.github/workflows/ci.yml"))
	if err != nil {
		t.Fatal(err)
	}
	var workflow struct {
		Jobs map[string]struct {
			RunsOn string `yaml:"runs-on"`
			Env    map[string]string
			Steps  []struct{ Run string }
		}
	}
	if err := yaml.Unmarshal(text, &workflow); err != nil {
		t.Fatal(err)
	}
	var scripts strings.Builder
	for _, job := range workflow.Jobs {
		if strings.HasPrefix(job.RunsOn, "macos") && job.Env["REQUIRE_PROGRAMS"] == "true" {
			for _, step := range job.Steps {
				scripts.WriteString(step.Run + "\n")
			}
		}
	}
	for _, want := range []string{" ./runtime/sandbox\n", "make demo\n"} {
		if !strings.Contains(scripts.String(), want) {
			t.Errorf("no macOS job that requires its programs runs %q", want)
		}
	}
}

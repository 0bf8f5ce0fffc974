package checks_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunHelperIfAsked()
	testrun.RunShimIfAsked()
	os.Exit(m.Run())
}

// open takes a new run, whose plan is about a.txt and src, as far as its baseline.
func open(t *testing.T, m *target.Machine, clone string) (checks.Parts, *record.Run, error) {
	return openAt(t, workspacetest.Must(m.Resolve(t.Context(), target.Target{Repo: clone})))
}

func openAt(t *testing.T, at *target.Resolved) (checks.Parts, *record.Run, error) {
	run := at.NewRun()
	run.Implied = map[string]json.RawMessage{role.Planner: []byte(`{"scope": ["a.txt", "src"]}`)}
	lease := workspacetest.Must(at.Store.Create(t.Context(), run.ID))
	log := workspacetest.Must(runlog.Open(at, run, lease))
	parts := checks.New(at, log, at.WorkDir(run.ID))
	t.Cleanup(func() { parts.Workspaces.Close(); log.Close(); lease.Release() })
	workspacetest.Must(parts.Workspaces.Prepare(t.Context()))
	workspacetest.Must(parts.Commands.Profile(t.Context()))
	_, err := parts.Baseline.Run(t.Context())
	return parts, run, err
}

func withCommands(t *testing.T, commands string) *target.Machine {
	return targettest.Machine(t, "repository: {commands: {"+commands+"}}")
}

// attempt edits the work so far, as an implementer does.
func attempt(t *testing.T, parts checks.Parts, run *record.Run, files workspacetest.Files) *record.Attempt {
	workspacetest.Must(parts.Work.Show(t.Context(), run.LastAttempt(), true))
	workspacetest.Write(t, parts.Workspaces.Current.Dir, files)
	change := record.Attempt{Number: len(run.Attempts) + 1}
	workspacetest.Check(t, parts.Work.Capture(t.Context(), &change))
	run.Attempts = append(run.Attempts, change)
	return run.LastAttempt()
}

func outcomes(run *record.CheckRun) string {
	var all []string
	for _, check := range run.Results {
		all = append(all, fmt.Sprintf("%s:%t", check.Phase, check.Passed))
	}
	return strings.Join(all, " ")
}

func TestBaseline(t *testing.T) {
	clone := workspacetest.Repository(t, workspacetest.Files{"a.txt": "old\n"})
	for _, c := range []struct{ commands, ran, fault string }{
		{`verify: [exit 0], build: [exit 0], setup: [exit 0], install: [exit 0]`, "install:true setup:true build:true verify:true", ""},
		{`build: [exit 1, exit 0], verify: [exit 1, exit 0]`, "build:false build:true verify:false verify:true", ""},
		{`install: [exit 1, exit 0], verify: [exit 0]`, "install:false", "repository.commands.install"},
		{`setup: [exit 1, exit 0], verify: [exit 0]`, "setup:false", "repository.commands.setup"},
		{`verify: [./missing]`, "verify:false", "repository.commands.verify"},
	} {
		_, run, err := open(t, withCommands(t, c.commands), clone)
		if got := outcomes(run.Baseline); got != c.ran || !targettest.Says(err, c.fault) || err != nil && !stop.IsSetup(err) {
			t.Errorf("%s: ran %s, and got %v", c.commands, got, err)
		}
	}
}

func TestOnlyAChangesOwnFailureBlocksIt(t *testing.T) {
	clone := workspacetest.Repository(t, workspacetest.Files{"a.txt": "old\n", ".gitignore": "ignored\n"})
	for _, c := range []struct {
		name, command string
		blocks        bool
		gate          record.GateName
	}{
		{"a new failure", "grep -q old a.txt", true, ""},
		{"a mended one", "grep -q new a.txt", false, ""},
		{"an old one", "exit 1", false, ""},
		{"an old one that can no longer run", "grep -q old a.txt && exit 1; exit 127", true, ""},
		{"a pass that needs an ignored file", "grep -q old a.txt || test -e ignored", true, ""},
		{"a check that rewrites the change", "echo old >a.txt", false, record.GateAltered},
	} {
		parts, run, err := open(t, withCommands(t, fmt.Sprintf("verify: [%q]", c.command)), clone)
		workspacetest.Check(t, err)
		ran, violations, err := parts.Judge.Check(t.Context(), attempt(t, parts, run, workspacetest.Files{"a.txt": "new\n", "ignored": ""}))
		workspacetest.Check(t, err)
		if ran.Results[0].Blocks() != c.blocks || append(violations, record.Violation{})[0].Gate != c.gate {
			t.Errorf("%s: got %+v, and %+v", c.name, ran.Results, violations)
		}
	}
}

func TestACachedBaselineExcusesOnlyWhatStillFails(t *testing.T) {
	clone, outside := workspacetest.Repository(t, workspacetest.Files{"a.txt": "old\n"}), t.TempDir()
	m := withCommands(t, fmt.Sprintf("verify: [%q]", "test -e "+filepath.Join(outside, "tool")))
	for _, c := range []struct {
		name           string
		before         func()
		cached, passed bool
	}{
		{"the first run", func() {}, false, false},
		{"the second", func() {}, true, false},
		{"once the failure is gone", func() { workspacetest.Write(t, outside, workspacetest.Files{"tool": ""}) }, false, true},
		{"on another tree", func() { workspacetest.Commit(t, clone, workspacetest.Files{"a.txt": "new\n"}) }, false, true},
	} {
		c.before()
		_, run, err := open(t, m, clone)
		if workspacetest.Check(t, err); run.Baseline.Cached != c.cached || run.Baseline.Results[0].Passed != c.passed {
			t.Errorf("%s: got %+v", c.name, run.Baseline)
		}
	}
}

func TestInstallRunsAgainForATouchedFileAndSeesOnlyTheBase(t *testing.T) {
	outside := t.TempDir()
	m := withCommands(t, fmt.Sprintf("install: [%q], verify: [grep -q sound deps/lib]", "cat a.txt >>"+outside+"/seen; mkdir -p deps; echo sound >deps/lib"))
	parts, run, err := open(t, m, workspacetest.Repository(t, workspacetest.Files{"a.txt": "base\n", ".gitignore": "deps\n"}))
	workspacetest.Check(t, err)
	for _, c := range []struct {
		edits workspacetest.Files
		seen  string
	}{
		{workspacetest.Files{"a.txt": "first\n"}, "base\n"},
		{workspacetest.Files{"a.txt": "second\n", "deps/lib": "edited by a model\n"}, "base\nbase\n"},
	} {
		ran, _, err := parts.Judge.Check(t.Context(), attempt(t, parts, run, c.edits))
		if workspacetest.Check(t, err); slices.ContainsFunc(ran.Results, record.Check.Blocks) || workspacetest.Read(t, outside)["seen"] != c.seen {
			t.Errorf("after %q: ran %s, and install has seen %q", c.edits, outcomes(ran), workspacetest.Read(t, outside)["seen"])
		}
	}
}

func TestAReopenedWorkspaceInstallsAndChecksAgain(t *testing.T) {
	outside := t.TempDir()
	m := withCommands(t, fmt.Sprintf("install: [%q], verify: [%q]", "echo install >>"+outside+"/ran", "echo verify >>"+outside+"/ran"))
	parts, run, err := open(t, m, workspacetest.Repository(t, workspacetest.Files{"a.txt": "old\n"}))
	workspacetest.Check(t, err)
	change := attempt(t, parts, run, workspacetest.Files{"a.txt": "new\n"})
	for _, c := range []struct {
		reopen bool
		ran    string
	}{{false, "verify\n"}, {false, ""}, {true, "install\nverify\n"}} {
		if c.reopen {
			parts.Workspaces.Close()
			workspacetest.Check(t, parts.Workspaces.Open(t.Context()))
			workspacetest.Check(t, parts.Commands.Restore())
		}
		before := workspacetest.Read(t, outside)["ran"]
		_, _, err := parts.Judge.Check(t.Context(), change)
		workspacetest.Check(t, err)
		if ran := strings.TrimPrefix(workspacetest.Read(t, outside)["ran"], before); ran != c.ran {
			t.Errorf("reopened %t: ran %q, want %q", c.reopen, ran, c.ran)
		}
	}
}

func TestAPinGoesWithTheBaseThatHadIt(t *testing.T) {
	clone := workspacetest.Repository(t, workspacetest.Files{".nvmrc": "0.1.2\n", "package.json": "{}"})
	at := workspacetest.Must(withCommands(t, "install: [], verify: [no-such-program]").Resolve(t.Context(), target.Target{Repo: clone}))
	parts, run, err := openAt(t, at)
	if !strings.Contains(fmt.Sprint(err), ".nvmrc pins") {
		t.Fatalf("the pin is not named as a cause: %v", err)
	}
	workspacetest.Git(t, clone, "rm", "--quiet", ".nvmrc")
	workspacetest.Git(t, clone, "commit", "--quiet", "--message", "Drop the pin")
	parts.Workspaces.Close()
	at.BaseSHA = workspacetest.Must(at.Clone.Resolve(t.Context(), "HEAD"))
	run.BaseSHA, run.Baseline = at.BaseSHA, nil
	workspacetest.Check(t, parts.Workspaces.Open(t.Context()))
	workspacetest.Check(t, parts.Commands.Restore())
	if _, err := parts.Baseline.Run(t.Context()); !strings.Contains(fmt.Sprint(err), "no-such-program") || strings.Contains(err.Error(), ".nvmrc") {
		t.Errorf("on a base without the pin: %v", err)
	}
}

func TestAChangeLeavesOutputOutAndIsHeldToItsPlan(t *testing.T) {
	parts, run, err := open(t, withCommands(t, "verify: [touch results.txt]"), workspacetest.Repository(t, workspacetest.Files{"a.txt": "old\n"}))
	workspacetest.Check(t, err)
	change := attempt(t, parts, run, workspacetest.Files{"src/new.txt": "new\n", "stray.txt": "stray\n", "results.txt": "", "dist/bundle.js": "", "__pycache__/a.pyc": ""})
	if !slices.Equal(change.Files, []string{"src/new.txt", "stray.txt"}) || !slices.Equal(change.LeftOut, []string{"dist/bundle.js", "results.txt"}) {
		t.Errorf("it has %q, and leaves out %q", change.Files, change.LeftOut)
	}
	violations := workspacetest.Must(parts.Gates.Violations(t.Context(), change))
	if len(violations) != 1 || violations[0].Gate != record.GateScope || violations[0].Path != "stray.txt" {
		t.Fatalf("got %+v", violations)
	}
	run.Approvals = []record.Approval{{Subject: violations[0].Subject}}
	if left := workspacetest.Must(parts.Gates.Violations(t.Context(), change)); len(left) > 0 {
		t.Errorf("once approved: got %+v", left)
	}
}

func TestProgramsOf(t *testing.T) {
	for script, want := range map[string]string{
		`CI=1 make test && ./lint | tee "$(mktemp)"`: "make ./lint tee mktemp",
		`cd web && ./gradlew test; npm test`:         "cd npm",
		`both() { go vet; }; both; $TOOL run`:        "go",
	} {
		if got := strings.Join(workspacetest.Must(checks.ProgramsOf(script)), " "); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

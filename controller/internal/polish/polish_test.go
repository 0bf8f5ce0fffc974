package polish_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/controller/internal/target/targettest"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/role"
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

const (
	implementer = `implementer:
  - edit: {path: pager.js, old_str: wrong, new_str: right but long}
  - submit: {outcome: changed, title: Fix it, summary: Done.}
`
	researcher = `skill_researcher:
  - web_fetch: {url: "DOCS/guide"}
  - submit: {guidance: [{target: JavaScript, advice: THE-ADVICE, sources: ["DOCS/guide"]}]}
`
)

func polisher(old string) string {
	return fmt.Sprintf("polisher:\n  - edit: {path: pager.js, old_str: %q, new_str: ''}\n  - submit: {outcome: changed, title: Fix it, summary: Shorter.}\n", old)
}

// start returns a machine whose one source of guidance is on loopback, and what takes a run on it to its end.
func start(t *testing.T) (*target.Machine, func(script string) *record.Run) {
	docs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Keep it short.") }))
	t.Cleanup(docs.Close)
	m := targettest.Machine(t, fmt.Sprintf("polish: {official_documentation_origins: [%q]}\nrepository: {commands: {install: [], verify: [grep -q right pager.js]}}", docs.URL))
	origin := workspacetest.Repository(t, workspacetest.Files{"pager.js": "// wrong\n", "package.json": `{"name": "pager"}`})
	return m, func(script string) *record.Run {
		clone := t.TempDir()
		workspacetest.Git(t, origin, "clone", "--quiet", ".", clone)
		run := workspacetest.Must((&engine.Engine{Machine: m, Host: engine.Laptop{}}).Run(t.Context(), engine.Request{
			Task: record.Task{Title: "Fix it", Description: "It is wrong."}, Target: target.Target{Repo: clone},
			Script: targettest.WriteScript(t, implementer+strings.ReplaceAll(script, "DOCS", docs.URL)),
		}, nil))
		if !run.Reviewed() || run.Polish == nil {
			t.Fatalf("the run is %s, with the polish %+v: %s", run.State, run.Polish, run.Reason)
		}
		return run
	}
}

func prompt(t *testing.T, run *record.Run, name string) string {
	for _, invocation := range run.Finished(name) {
		return workspacetest.Read(t, filepath.Join(run.Dir, invocation.Dir))["prompt.md"]
	}
	return ""
}

// Each run is in a clone of its own, on one machine.
func TestResearchIsKeptOnceItSucceedsAndAGreenChangeIsNeverLost(t *testing.T) {
	_, finish := start(t)
	for _, c := range []struct {
		name, script string
		status       record.PolishStatus
		researches   bool
		line         string
	}{
		{"the research fails", polisher(" but long"), record.PolishSkipped, true, "+// right but long\n"},
		{"it is simplified", researcher + polisher(" but long"), record.PolishKept, true, "+// right\n"},
		{"there is nothing to do", researcher, record.PolishUnchanged, false, "+// right but long\n"},
		{"a check breaks", researcher + polisher("right "), record.PolishDropped, false, "+// right but long\n"},
	} {
		run := finish(c.script)
		study, patch := prompt(t, run, role.SkillResearcher), workspacetest.Read(t, run.Dir)[record.PatchFile]
		if run.Polish.Status != c.status || (study != "") != c.researches || !strings.Contains(patch, c.line) || budget.Tally(run).Attempts != 1 {
			t.Errorf("%s: got %+v after %d attempts; researched: %t\n%s", c.name, run.Polish, budget.Tally(run).Attempts, study != "", patch)
		}
		if strings.Contains(study, "pager") || strings.Contains(study, "It is wrong.") {
			t.Errorf("%s: the researcher, who has the web, was told of the task or a file:\n%s", c.name, study)
		}
		if got := strings.Contains(prompt(t, run, role.Reviewer), "THE-ADVICE"); got != (c.status == record.PolishKept) {
			t.Errorf("%s: the reviewer has the guidance: %t", c.name, got)
		}
	}
}

func TestOverlay(t *testing.T) {
	for _, c := range []struct {
		overlay       string
		status        record.PolishStatus
		rules, advice bool
	}{
		{"{mode: extend, rules: THE-RULE}", record.PolishUnchanged, true, true},
		{"{mode: replace, rules: THE-RULE}", record.PolishUnchanged, true, false},
		{workspacetest.Gone, record.PolishSkipped, false, false},
	} {
		m, finish := start(t)
		dir := t.TempDir()
		workspacetest.Write(t, dir, workspacetest.Files{"overlay.yaml": c.overlay})
		m.Overlay = filepath.Join(dir, "overlay.yaml")
		run := finish(researcher)
		if told := prompt(t, run, role.Polisher); run.Polish.Status != c.status || strings.Contains(told, "THE-RULE") != c.rules || strings.Contains(told, "THE-ADVICE") != c.advice {
			t.Errorf("%s: got %+v, and the polisher was told:\n%s", c.overlay, run.Polish, told)
		}
	}
}

package gate

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	wt "gh-factory/controller/internal/workspace/workspacetest"
	"gh-factory/controller/record"
	"gh-factory/runtime/redact"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/testenv"
)

func TestMain(m *testing.M) {
	sandbox.RunHelperIfAsked()
	os.Exit(m.Run())
}

func newRunner(t *testing.T, files wt.Files) Runner {
	t.Helper()
	_, w := wt.Open(t, wt.Repository(t, files))
	box, err := sandbox.New(t.Context(), sandbox.Options{
		Workspace: w.Dir, GitPaths: w.GitPaths, Cache: t.TempDir(), Scratch: t.TempDir(),
		InstallEnv: []string{"REGISTRY"}, Environ: append(wt.Environ(), "REGISTRY=mine"),
	})
	if err != nil {
		testenv.Missing(t, "a sandbox ("+err.Error()+")", "apt-get install bubblewrap")
	}
	t.Cleanup(func() { box.Close() })
	return Runner{Sandbox: box, Redactor: redact.New(knownSecret), InstallTimeout: time.Minute, CommandTimeout: time.Minute}
}

func TestRunner(t *testing.T) {
	t.Parallel()
	r := newRunner(t, wt.Files{"a": "1"})
	run := func(phase record.Phase, script string) (record.Check, string) {
		var log strings.Builder
		check := wt.Must(r.Run(t.Context(), phase, script, &log))
		return check, log.String()
	}
	check, log := run(record.PhaseVerify, `git diff --exit-code HEAD && git log --format=%s && printf "[$REGISTRY]"`)
	if !check.Passed || check.Output != "" || log != "Change\n[]" {
		t.Errorf("%+v with the log %q", check, log)
	}
	check, log = run(record.PhaseVerify, "echo first; seq 20000; printf "+knownSecret+" >&2; exit 3")
	if check.Passed || check.ExitCode != 3 || len(check.Output) > 12<<10 || !strings.Contains(log, "\n10000\n") {
		t.Errorf("exit status %d, an excerpt of %d bytes and a log of %d", check.ExitCode, len(check.Output), len(log))
	}
	for _, text := range []string{log, check.Output} {
		if !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, redact.Marker) {
			t.Errorf("%q … %q", text[:20], text[len(text)-20:])
		}
	}
	r.CommandTimeout = 50 * time.Millisecond
	if check, _ = run(record.PhaseBuild, "sleep 60"); check.Passed || !check.TimedOut || CannotRun(check) {
		t.Errorf("%+v", check)
	}
	if check, log = run(record.PhaseInstall, "sleep 0.1; printf $REGISTRY"); !check.Passed || log != "mine" {
		t.Errorf("%+v with the log %q", check, log)
	}
}

func TestCannotRun(t *testing.T) {
	t.Parallel()
	r := newRunner(t, wt.Files{
		"Makefile": "lost:\n\tno-such-program\nfails:\n\tfalse\n", "plain.sh": "true", "empty/.keep": "",
		"package.json":  `{"scripts": {"lost": "no-such-program", "fails": "false"}}`,
		"future/go.mod": "module future\n\ngo 1.999\n", "future/a.go": "package future\n", "imports.js": "require('./gone')",
	})
	for script, want := range map[string]bool{
		"bash -c no-such-program": true, "bash -c ./plain.sh": true, "bash -c false": false,
		"make lost": true, "make unknown": true, "make -C empty": true, "make fails": false,
		"npm run --offline lost": true, "npm run --offline unknown": true, "npm run --offline fails": false,
		"python3 -m no_such_module": true, "python3 -c 'import no_such_module'": false,
		"python3 gone.py": true, "node gone.js": true, "node imports.js": false, "go -C future vet": true,
	} {
		t.Run(script, func(t *testing.T) {
			program := strings.Fields(script)[0]
			testenv.Program(t, program, "apt-get install "+program)
			if check := wt.Must(r.Run(t.Context(), record.PhaseVerify, "GOTOOLCHAIN=local "+script, io.Discard)); check.Passed || CannotRun(check) != want {
				t.Errorf("%+v", check)
			}
		})
	}
}

func verify(results ...record.Check) *record.CheckRun {
	for i := range results {
		if results[i].Phase == "" {
			results[i].Phase = record.PhaseVerify
		}
	}
	return &record.CheckRun{Results: results}
}

func TestCompareExcusesOnlyTheBasesFailures(t *testing.T) {
	passed, failed, late := record.Check{Passed: true}, record.Check{ExitCode: 1}, record.Check{ExitCode: -1, TimedOut: true}
	for name, c := range map[string]struct {
		baseline *record.CheckRun
		now      record.Check
		excused  bool
	}{
		"fails on both":     {verify(failed), failed, true},
		"times out on both": {verify(late), late, true},
		"newly fails":       {verify(passed), failed, false},
		"fixed":             {verify(failed), passed, false},
		"newly times out":   {verify(failed), late, false},
		"newly cannot run":  {verify(failed), record.Check{ExitCode: 127}, false},
		"another command":   {verify(record.Check{Command: "other"}), failed, false},
		"another phase":     {verify(record.Check{Phase: record.PhaseBuild}), failed, false},
		"no baseline":       {nil, failed, false},
	} {
		checks := verify(c.now)
		if violations := Compare(c.baseline, checks, nil); violations != nil || checks.Results[0].AlreadyFailing != c.excused {
			t.Errorf("%s: %+v, %v", name, checks.Results, violations)
		}
	}
}

func TestComparePairsLikeCommandsInOrder(t *testing.T) {
	checks := verify(record.Check{ExitCode: 1}, record.Check{ExitCode: 1})
	Compare(verify(record.Check{ExitCode: 1}, record.Check{Passed: true}), checks, nil)
	if !checks.Results[0].AlreadyFailing || checks.Results[1].AlreadyFailing {
		t.Errorf("%+v", checks.Results)
	}
}

func TestCompareFindsAlteredFiles(t *testing.T) {
	baseline := &record.CheckRun{Altered: []string{"always", "edited"}}
	if violations := Compare(baseline, &record.CheckRun{Altered: baseline.Altered}, []string{"other"}); violations != nil {
		t.Error(violations)
	}
	for want, baseline := range map[string]*record.CheckRun{"altered edited, new,": baseline, "altered always, edited, new,": nil} {
		violations := Compare(baseline, &record.CheckRun{Altered: []string{"always", "edited", "new"}}, []string{"edited"})
		if len(violations) != 1 || violations[0].Gate != record.GateAltered || !strings.Contains(violations[0].Message, want) {
			t.Errorf("got %v, want %q", violations, want)
		}
	}
}

func TestVerification(t *testing.T) {
	passed, excused, built := record.Check{Passed: true}, record.Check{AlreadyFailing: true}, record.Check{Phase: record.PhaseBuild, Passed: true}
	for want, runs := range map[record.Verification][]*record.CheckRun{
		record.Verified:       {verify(passed), verify(built, passed, passed)},
		record.PartlyVerified: {verify(passed, excused)},
		record.Unverified:     {nil, verify(), verify(built), verify(built, excused), verify(passed, record.Check{ExitCode: 1})},
	} {
		for _, checks := range runs {
			if got := Verification(checks); got != want {
				t.Errorf("%+v is %s, not %s", checks, got, want)
			}
		}
	}
}

package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/skills/profile"
)

const maxDiffBytes = 256 << 10

// testbed is a sandboxed workspace on a fix's parent, in which no role works.
type testbed struct {
	workspaces *checks.Workspaces
	commands   *checks.Commands
	baseline   *checks.Baseline
	judge      *checks.Judge
	run        *record.Run
	tree       string
	fix        proof.Division
}

// onTestbed does work in a scratch run, and returns the folder of its logs.
func (v *evaluator) onTestbed(ctx context.Context, fix, parent string, work func(context.Context, testbed) error) (logs string, _ error) {
	quiet := *v.machine
	quiet.Observe = func(record.Event) {}
	t, err := v.resolve(ctx, &quiet, evaluation.Setup{ConfigFile: v.ConfigFile}, evaluation.ShortID(fix), parent)
	if err != nil {
		return "", err
	}
	run, home := t.NewRun(), filepath.Join(quiet.CachesDir(), "eval")
	run.Route = pipeline.Measure
	dir := filepath.Join(home, "work", run.ID)
	defer workspace.Remove(dir) //nolint:errcheck // What stays is for gh factory clean.
	var ended error
	err = (&engine.Engine{Machine: &quiet, Host: engine.Laptop{}}).Standalone(ctx, t, run, record.NewStore(home), dir, func(s *engine.Session) engine.Stages {
		return engine.Stages{record.Prepare: func(ctx context.Context, _ *record.Run, _ *record.Attempt) (pipeline.Outcome, error) {
			s.Checks.Gates.Given = &checks.Given{}
			b := testbed{workspaces: s.Checks.Workspaces, commands: s.Checks.Commands, baseline: s.Checks.Baseline, judge: s.Checks.Judge, run: run}
			if ended = b.open(ctx, t, fix); ended == nil {
				ended = work(ctx, b)
			}
			return pipeline.Outcome{Signal: pipeline.Finished}, nil
		}}
	})
	return run.Dir, errors.Join(ctx.Err(), ended, err)
}

func (b *testbed) open(ctx context.Context, t *target.Resolved, fix string) (err error) {
	if err := b.workspaces.Open(ctx); err != nil {
		return err
	}
	b.run.Commands = target.CommandsInForce(b.run.Settings.Repository.Commands, b.workspaces.Current.Base.Profile.Commands)
	if err := b.commands.Restore(); err != nil {
		return err
	}
	if b.tree, err = t.Clone.TreeOf(ctx, fix); err == nil {
		b.fix, err = b.judge.Divide(ctx, b.tree)
	}
	return err
}

// check makes a case of a candidate, or returns an unfit.
func (v *evaluator) check(ctx context.Context, found candidate) (c evaluation.Case, _ error) {
	switch {
	case found.Hash == "":
		return c, unfit{reason: fmt.Sprintf("it is not in the history of %.7s in this clone", v.Head)}
	case found.Parent == "":
		return c, unfit{reason: "it has no parent in this clone"}
	case len(found.Files) > maxFiles:
		return c, unfit{reason: fmt.Sprintf("it changes %d files, and a case may change %d", len(found.Files), maxFiles)}
	}
	var want expected
	var names []string
	logs, err := v.onTestbed(ctx, found.Hash, found.Parent, func(ctx context.Context, b testbed) error {
		diff, err := b.screen(ctx)
		if c.Diff = string(diff); err == nil {
			want, err = b.redToGreen(ctx)
		}
		if err == nil {
			names, err = b.fix.NewNames(ctx)
		}
		return err
	})
	if reason, isUnfit := errors.AsType[unfit](err); isUnfit {
		return c, unfit{reason.reason, logs}
	} else if err != nil {
		return c, err
	}
	if c.Entry, err = v.withTask(ctx, found); err != nil {
		return c, err
	}
	c.Parent, c.Tests, c.TestCount = found.Parent, firstNames(want.Mended), len(want.Mended)
	c.Unstated = append([]string{}, slices.DeleteFunc(names, func(name string) bool { return strings.Contains(c.Title+"\n"+c.Description, name) })...)
	encoded, err := json.Marshal(want)
	if err == nil {
		err = v.store.Write(v.ID, expectedFile(c), encoded)
	}
	if err != nil {
		return c, err
	}
	return target.Redacted(v.redactor, c)
}

func expectedFile(c evaluation.Case) string { return c.ID() + ".tests.json" }

// screen finds what rules a fix out before anything runs, and returns its diff.
func (b testbed) screen(ctx context.Context) ([]byte, error) {
	after, err := b.workspaces.Current.Survey(ctx, b.tree)
	if err != nil {
		return nil, err
	}
	diff, err := b.workspaces.Current.Patch(ctx, b.tree, maxDiffBytes)
	switch altered := profile.InstallChanges(b.workspaces.Current.Base.Profile, after.Profile); {
	case errors.Is(err, workspace.ErrTooLarge):
		err = unfit{reason: fmt.Sprintf("its diff is over %d KiB", maxDiffBytes>>10)}
	case err != nil:
	case !b.fix.HasBoth():
		err = unfit{reason: "it does not change both tests and the code that runs"}
	case len(altered) > 0:
		err = unfit{reason: "it changes what is installed (" + strings.Join(altered, ", ") + "), which no run of an evaluation may"}
	case len(b.run.Commands.Verify) == 0:
		err = unfit{reason: "its parent has no check that is configured or detected: set repository.commands.verify"}
	}
	return diff, err
}

// redToGreen measures twice, and keeps what both times agree on.
func (b testbed) redToGreen(ctx context.Context) (want expected, _ error) {
	if _, err := b.baseline.Run(ctx); stop.IsSetup(err) {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return want, unfit{reason: cause}
	} else if err != nil {
		return want, err
	}
	testsAlone, err := b.fix.TestsAlone(ctx)
	if err != nil {
		return want, err
	}
	for round := 1; round <= 2; round++ {
		red, err := b.judge.Test(ctx, fmt.Sprint("without-", round), testsAlone)
		var green measured
		if err == nil {
			green, err = b.judge.Test(ctx, fmt.Sprint("with-", round), b.tree)
		}
		if failure, isInstall := errors.AsType[proof.InstallError](err); isInstall {
			return want, unfit{reason: failure.Command + " " + failure.Outcome()}
		} else if err != nil {
			return want, err
		}
		if round == 1 {
			want = expect(red, green, b.fix.IsOrphan)
		} else {
			want = want.common(expect(red, green, b.fix.IsOrphan))
		}
		if len(want.Mended) == 0 {
			return want, unfit{reason: whyNoneIsFixed(round, green)}
		}
	}
	return want, nil
}

func whyNoneIsFixed(round int, green measured) string {
	failing := slices.IndexFunc(green, func(r proof.Result) bool { return !r.Passed })
	switch {
	case round > 1:
		return "its tests are flaky: they went from red to green once, and not twice"
	case len(green) == 0:
		return "its parent has no test command that can run here"
	case failing >= 0:
		return fmt.Sprintf("no test goes from red to green, and even with the fix, %s %s", green[failing].Command, green[failing].Outcome())
	}
	return "its tests pass without the fix"
}

// judge puts the real fix's tests on a change, in the place of its own. A test counts as failing only if it does twice.
func (v *evaluator) judge(ctx context.Context, c evaluation.Case, patch []byte, tree string) (failing []test, logs string, _ error) {
	var unmet expected
	encoded, err := os.ReadFile(filepath.Join(v.store.Dir(v.ID), expectedFile(c)))
	if err == nil {
		err = json.Unmarshal(encoded, &unmet)
	}
	if err != nil || len(unmet.Mended) == 0 {
		return nil, "", fmt.Errorf("the tests of case %s are lost, so start again with --cases %s: %w", c.ID(), v.SaveTo, err)
	}
	if patch == nil {
		return unmet.Mended, "", nil
	}
	logs, err = v.onTestbed(ctx, c.Commit, c.Parent, func(ctx context.Context, b testbed) error {
		if err := b.workspaces.Current.Rebuild(ctx, patch, tree); err != nil {
			return err
		}
		ours, err := b.judge.Divide(ctx, tree)
		if err == nil {
			tree, err = b.fix.TestsOn(ctx, ours)
		}
		if err == nil {
			_, err = b.baseline.Run(ctx)
		}
		for round := 1; err == nil && round <= 2 && len(unmet.all()) > 0; round++ {
			var found measured
			found, err = b.judge.Test(ctx, fmt.Sprint("judged-", round), tree)
			unmet = unmet.unmet(found)
		}
		return err
	})
	return unmet.all(), logs, err
}

package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// Hides says how a command that is red on both sides could hide a new failure, or returns "". lints is set for one that runs no test.
func Hides(result Result, lints bool) string {
	stopped := slices.IndexFunc(result.Tests, stopsItsSuite)
	switch lints = lints || onlyLints(result.Command, nil); {
	case result.Passed && stopped < 0 || result.Blocks():
		return ""
	case result.OverLimit:
		return result.Command + " passes a limit of the sandbox, with the change and without it"
	case result.TimedOut:
		return result.Command + " times out, with the change and without it"
	case result.Phase != record.PhaseVerify:
		return result.Command + " does not build, with the change or without it"
	case stopped >= 0:
		test := result.Tests[stopped]
		return strings.TrimSuffix(fmt.Sprintf("not all tests of %s run, with the change or without it: %s", testrun.ID{Suite: test.Suite}, test.Message), ": ")
	case slices.ContainsFunc(result.Tests, isRed), lints && result.Diagnostics > 0, len(result.Tests) > 0 && lowCoverage().MatchString(result.Output):
		return ""
	case result.Diagnostics > 0:
		return result.Command + " stops at errors that the base has too, before any test reports"
	}
	return result.Command + " fails on the base too, and names no failing test or error, so a new one would go unseen"
}

func stopsItsSuite(test testrun.Test) bool {
	return test.Outcome.Red() && (test.Name == "" || strings.HasPrefix(test.Message, "panic: "))
}

// inconclusive lists what keeps the results from being whole.
func (p *prover) inconclusive(_ context.Context, proof *record.Proof) error {
	for _, check := range p.Checks {
		if check.Hides != "" {
			proof.Inconclusive = append(proof.Inconclusive, check.Hides)
		}
	}
	return nil
}

// obscured says why the change's tests may not have run, through no fault of theirs, or returns "".
func (p *prover) obscured() string {
	var fresh testrun.Results
	for i, after := range p.Change {
		fresh = append(fresh, after.Tests.Leaves().Where(func(test testrun.Test) bool { return p.Base[i].Tests.Find(test.ID).Outcome == "" })...)
	}
	if slices.ContainsFunc(fresh, func(test testrun.Test) bool { return test.Outcome == testrun.Passed }) {
		return "" // They ran.
	}
	plan := p.plan(p.Change)
	for i, after := range p.Change {
		selection, planned := plan[i]
		stopped := slices.ContainsFunc(after.Tests, func(test testrun.Test) bool {
			return stopsItsSuite(test) && planned && (len(selection.Only) == 0 || slices.Contains(selection.Only, test.Suite))
		})
		if after.Hides != "" && (stopped || len(after.Tests) == 0 && !onlyLints(after.Command, p.Linters)) {
			return after.Hides
		}
	}
	switch skipped := slices.IndexFunc(fresh, func(test testrun.Test) bool { return test.Outcome == testrun.Skipped }); {
	case skipped >= 0 && !slices.ContainsFunc(p.testEdits, addsSkip):
		return fresh[skipped].String() + " is skipped on this machine"
	case len(p.Unrunnable) > 0 && len(fresh) == 0 && !p.ranChangedTests():
		return p.Unrunnable[0].Command + " cannot run here, as " + p.Unrunnable[0].Reason
	case len(p.Change) > 0 && !slices.ContainsFunc(p.Change, func(r Result) bool { return !onlyLints(r.Command, p.Linters) }):
		return "no check runs tests"
	}
	return ""
}

var (
	skips = lazy.Regexp(`(?i)\b(skip(if|unless|test|now|f)?|todo|xfail)\s*[(:]`)
	// asksMachine is a condition that another machine may well meet.
	asksMachine = lazy.Regexp(`(?i)platform|\bos\.|GOOS|GOARCH|windows|win32|darwin|version|\barch\b|which|LookPath|find_spec|\benv\b|\b(has|have)_|err != nil|ImportError`)
)

// addsSkip reports whether an edit skips a test whatever the machine.
func addsSkip(e source.Edit) bool {
	return slices.ContainsFunc(e.Added(), func(line int) bool {
		condition := e.New.Plain[max(e.New.Parent(line), 0)] + e.New.Statement(e.New.Signature(line))
		return (e.New.Language.Skip.MatchString(e.New.Plain[line]) || skips().MatchString(e.New.Code[line])) && !asksMachine().MatchString(condition)
	})
}

// uncollected names a new test file that gave no result, though the checks say where their tests come from.
func (p *prover) uncollected() string {
	i := slices.IndexFunc(p.tests, func(change workspace.Change) bool { return change.Added && namesTests(change.Path) })
	if i < 0 || len(reportedFiles(p.Change)) == 0 || p.ranChangedTests() {
		return ""
	}
	return p.tests[i].Path
}

// ranChangedTests reports whether any result comes from a test file of the change.
func (p *prover) ranChangedTests() bool {
	reported := reportedFiles(p.Change)
	return slices.ContainsFunc(p.tests, func(change workspace.Change) bool { return reported[change.Path] })
}

package checks

import (
	"context"
	"slices"
	"strings"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

var (
	offline        = lazy.RegexpOf(func() string { return `(?i)` + ecosystem.All().Messages.Offline })
	missingPackage = lazy.RegexpOf(func() string { return ecosystem.All().Messages.MissingPackage })
)

// whyUnusable says why a detected command that failed on the base shows nothing about the code. It is empty for a true failure.
func (b *Baseline) whyUnusable(check record.Check, tests testrun.Results) string {
	origin := b.workspaces.Current.originOf(check.Command)
	switch {
	case check.Passed || anyRan(tests):
		return ""
	case gate.CannotRun(check):
		return "a program that it needs is missing, or is the wrong version"
	case origin.Command == "":
		return ""
	case offline().MatchString(check.Output):
		return "it needs the network"
	case check.TimedOut && origin.Kind != scan.Test:
		return "it timed out"
	case origin.Kind == scan.Test && missingPackage().MatchString(check.Output):
		return "a package that it needs is not installed"
	case check.CutShort() || len(b.checker.diagnostics(check, b.workspaces.Current.Base.Paths)) > 0:
		return ""
	case origin.Reports && len(tests) == 0, origin.Kind == scan.Lint && strings.HasPrefix(origin.Source, ".github/"):
		return "it fails on the base before it judges any code"
	}
	return ""
}

func anyRan(tests testrun.Results) bool {
	return slices.ContainsFunc(tests, func(test testrun.Test) bool { return test.Outcome == testrun.Passed || test.Outcome == testrun.Failed })
}

// markUnusable takes the detected commands that cannot run out of a baseline, and tries the manifests' tests in the place of CI's.
// It stops the run for a configured one, and when no test is left.
func (b *Baseline) markUnusable(ctx context.Context, baseline *record.CheckRun) error {
	var lostTest *record.Check
	var fallbacks []string
	for i := 0; i < len(baseline.Results); i++ {
		check := baseline.Results[i]
		if !check.Passed && isGroundwork(check.Phase) {
			return stop.Again(b.fault(check))
		}
		result, err := resultOf(b.run, check)
		if err != nil {
			return err
		}
		origin, reason := b.workspaces.Current.originOf(check.Command), b.whyUnusable(check, result.Tests)
		if isFallback := slices.Contains(fallbacks, check.Command); isFallback && !check.Passed && check.Counts == nil {
			reason = "it stands in for CI's tests, and fails on the base before any runs"
		} else if reason != "" && origin.Command == "" && !isFallback {
			return stop.Again(b.fault(check))
		}
		// One that stops at a compiler's complaint stays, and is judged by its diagnostics. Its tests may still run without CI's flags.
		if reason == "" && (check.Passed || check.CutShort() || !origin.Reports || anyRan(result.Tests)) {
			continue
		} else if reason != "" {
			baseline.NotRun = append(baseline.NotRun, record.NotRun{Command: check.Command, Source: origin.Source, Reason: reason, Log: check.Log})
			if baseline.Results, i = slices.Delete(baseline.Results, i, i+1), i-1; origin.Kind == scan.Test && lostTest == nil {
				lostTest = &check
			}
		}
		for _, fallback := range origin.Fallback {
			if slices.Contains(fallbacks, fallback) || slices.Contains(b.commands.inForce.Verify, fallback) {
				continue
			}
			fallbacks, b.commands.inForce.Verify = append(fallbacks, fallback), append(b.commands.inForce.Verify, fallback)
			result, err := b.checker.runTests(ctx, baseline.Tree, baselineDir, len(b.commands.inForce.Verify)-1, testrun.Selection{}, commandTimeout(b.run))
			if err != nil {
				return err
			}
			baseline.Results = append(baseline.Results, result.Check)
		}
	}
	if lostTest != nil && !slices.ContainsFunc(baseline.Results, func(check record.Check) bool {
		kind := b.workspaces.Current.originOf(check.Command).Kind
		return check.Phase == record.PhaseVerify && (kind == scan.Test || kind == "")
	}) {
		return stop.Again(b.fault(*lostTest))
	}
	b.commands.followBaseline()
	return nil
}

package gate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/ci"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/redact"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
)

// Runner runs a repository's commands in the sandbox.
type Runner struct {
	Sandbox                        *sandbox.Sandbox
	Redactor                       *redact.Redactor
	InstallTimeout, CommandTimeout time.Duration
	// Command is what each starts from.
	Command sandbox.Command
	// Prelude comes before each command.
	Prelude string
	// Probe may be nil.
	Probe *testrun.Probe
}

// Run runs one command, and writes its redacted output to log.
func (r Runner) Run(ctx context.Context, phase record.Phase, script string, log io.Writer) (record.Check, error) {
	command := r.Command
	command.Script, command.Timeout = r.Prelude+script, r.CommandTimeout
	if phase == record.PhaseInstall {
		command.Install, command.Timeout = true, r.InstallTimeout
	}
	if r.Probe != nil {
		command.Script, command.Kit, command.Options = r.Probe.Prelude()+command.Script, r.Probe.Dir, r.Probe.Options()
	}
	whole := toolbox.NewCapture(toolbox.MaxLog)
	redacted := r.Redactor.Writer(whole)
	// Escapes go first, as a colour code inside a secret would hide it from the redactor.
	command.Output = toolbox.WithoutEscapes(redacted)
	result, err := r.Sandbox.Run(ctx, command)
	err = errors.Join(err, redacted.Close())
	output := whole.String()
	_, logErr := io.WriteString(log, output)
	check := record.Check{
		Phase: phase, Command: script, Passed: err == nil && result.OK(),
		ExitCode: result.ExitCode, TimedOut: result.TimedOut, OverLimit: result.OverLimit, Seconds: result.Duration.Seconds(),
	}
	if !check.Passed {
		check.Output = ci.Failures(output)
	}
	return check, errors.Join(err, logErr)
}

var (
	refusal      = lazy.RegexpOf(func() string { return "(?m)" + ecosystem.All().Tests.Refusal })
	badToolchain = lazy.RegexpOf(func() string { return "(?m)" + ecosystem.All().Tests.BadToolchain })
)

// CannotRun tells a command that never got as far as checking anything from one that merely failed.
func CannotRun(check record.Check) bool {
	const notExecutable, notFound = 126, 127
	return !check.Passed && (check.ExitCode == notExecutable || check.ExitCode == notFound ||
		refusal().MatchString(check.Output) || check.Counts == nil && badToolchain().MatchString(check.Output))
}

// Compare marks the failures that the base has too, and returns a violation
// when the commands changed files that they leave alone on the base, or that the candidate changed.
func Compare(baseline, checks *record.CheckRun, changed []string) []record.Violation {
	baseline = cmp.Or(baseline, &record.CheckRun{})
	unmatched := &record.CheckRun{Results: slices.Clone(baseline.Results)}
	for i, check := range checks.Results {
		before := unmatched.Find(check.Phase, check.Command)
		checks.Results[i].AlreadyFailing = !check.Passed && before != nil && !before.Passed &&
			!CannotRun(check) && (before.CutShort() || !check.CutShort())
		if before != nil {
			// Commands that differ only in a redacted secret are paired in order.
			*before = record.Check{}
		}
	}
	altered := slices.DeleteFunc(slices.Clone(checks.Altered), func(file string) bool {
		return slices.Contains(baseline.Altered, file) && !slices.Contains(changed, file)
	})
	if len(altered) == 0 {
		return nil
	}
	return []record.Violation{{
		Gate: record.GateAltered,
		Message: "the checks altered " + strings.Join(altered, ", ") +
			", so they did not run on the change as it stands; run the formatter or generator first, and keep tests from writing tracked files",
	}}
}

// Verification says how much a set of results shows. Nil, for checks that never ran, shows nothing.
func Verification(checks *record.CheckRun) record.Verification {
	some := func(match func(record.Check) bool) bool { return slices.ContainsFunc(checks.Results, match) }
	shows := func(c record.Check) bool {
		return c.Phase == record.PhaseVerify && (c.Passed || c.Counts != nil && c.Counts.Passed > 0)
	}
	switch {
	case checks == nil || some(record.Check.Blocks) || !some(shows):
		return record.Unverified
	case some(func(c record.Check) bool { return c.AlreadyFailing }):
		return record.PartlyVerified
	}
	return record.Verified
}

// Package verify measures anyone's change against its claim, or a base alone, with no model.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/proof/compare"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/skills/profile"
)

// Claim is a change that is said to pass its checks, to be caught by its tests, and to weaken no check without a reason.
type Claim struct {
	// Ref is a run, a pull request, a commit or a branch. Without it, the change is what Head has since it left Base.
	// Without all three, it is the current branch with its uncommitted work.
	Ref, Base, Head string
	// Pull is a pull request that cannot be taken for a run. Head may then name one of its commits.
	Pull string
	// Repo is as in Target.
	Repo string
	// Kind is as triage's. It is the run's own by default, or else a bug fix.
	Kind string
	// AllowWeakened lists weakened checks without failing for them.
	AllowWeakened bool
	// TrustDependencies gives the registry's credentials to an install that the change alters.
	TrustDependencies bool
	// Strict also fails for a concern, and for an inconclusive result.
	Strict bool
	// Accept words how to accept a change that is meant so. The zero value speaks of the command's flags.
	Accept Acceptance
}

// Acceptance has imperatives, such as "add the label x".
type Acceptance struct{ Weakened, Untested string }

// Verified is what became of a claim.
type Verified struct {
	Holds bool `json:"holds"`
	// Conclusive is false when tests did not run, or a red command could hide a failure. The proof has the causes.
	Conclusive bool `json:"conclusive"`
	// Problems say why it does not.
	Problems []string      `json:"problems"`
	Proof    *record.Proof `json:"proof"`
	// Dir holds the logs.
	Dir      string           `json:"dir"`
	Baseline *record.CheckRun `json:"baseline"`
	Checks   *record.CheckRun `json:"checks"`
	Warnings []string         `json:"warnings"`
}

// Standing is the verdict. One that holds says how little it may rest on.
func (v Verified) Standing() record.Standing {
	var doubts []string
	if doubt := map[record.Verification]string{record.Unverified: "no check passes", record.PartlyVerified: "some checks fail"}[gate.Verification(v.Checks)]; doubt != "" {
		doubts = append(doubts, doubt+", with the change or without it")
	}
	if weakened := len(v.Proof.Weakened); weakened > 0 {
		doubts = append(doubts, "it weakens "+text.Pluralize(weakened, "check"))
	}
	if concerns := len(v.Proof.Concerns); concerns > 0 {
		doubts = append(doubts, "it raises "+text.Pluralize(concerns, "concern"))
	}
	switch {
	case !v.Holds:
		return record.Standing{Grade: record.Bad, Verdict: "does not hold", Reason: text.Pluralize(len(v.Problems), "problem")}
	case len(v.Proof.Inconclusive) > 0:
		return record.Standing{Grade: record.Doubtful, Verdict: "inconclusive", Reason: strings.Join(v.Proof.Inconclusive, "; ")}
	case len(doubts) > 0:
		return record.Standing{Grade: record.Doubtful, Verdict: "holds", Reason: "nothing newly fails, but " + strings.Join(doubts, ", and ")}
	case v.Proof.Status.Strength() == 0:
		return record.Standing{Grade: record.Good, Verdict: "holds", Reason: "nothing newly fails, and no check is weakened; no test was shown to catch the change"}
	}
	return record.Standing{Grade: record.Good, Verdict: "holds", Reason: "a test catches the change, nothing newly fails, and no check is weakened"}
}

// Markdown is the page for a job's summary.
func (v Verified) Markdown() (string, error) { return page.Verified(v.Proof, v.Problems) }

// Kinds lists the kinds of change.
func Kinds() []string { return []string{"bug", "feature", "refactor", "docs", "chore"} }

// Verify changes no run, and nothing on GitHub.
func Verify(ctx context.Context, e *engine.Engine, claim Claim) (shown Verified, _ error) {
	defer e.UseCaches()()
	if claim.Kind = strings.ToLower(claim.Kind); claim.Kind != "" && !slices.Contains(Kinds(), claim.Kind) {
		return shown, stop.Setupf("the kind %q is not one of %s", claim.Kind, strings.Join(Kinds(), ", "))
	}
	id := record.NewID(time.Now())
	home, dir := scratchDirs(e, id)
	defer workspace.Remove(dir) //nolint:errcheck // What stays is for gh factory clean.
	found, err := findChange(ctx, e.Machine, claim, dir)
	if err != nil {
		return shown, stop.Setup(err)
	}
	run := found.scratch
	run.ID, run.Route, run.Attempts = id, pipeline.Measure, []record.Attempt{{Number: 1, Parent: run.BaseSHA, Tree: found.tree}}
	err = e.Standalone(ctx, found.target, run, record.NewStore(home), dir, func(s *engine.Session) engine.Stages {
		return engine.Stages{
			record.Prepare: stage.Summarized(func(ctx context.Context) (string, error) {
				err := prepare(ctx, s, found, claim.TrustDependencies)
				summary := fmt.Sprintf("tree %.7s on commit %.7s, sandbox %s", found.tree, run.BaseSHA, run.Sandbox.Mode)
				if claim.Base == "" && found.about != "" {
					summary = found.about + ": " + summary
				}
				return summary, err
			}),
			record.Prove: func(ctx context.Context, run *record.Run, change *record.Attempt) (pipeline.Outcome, error) {
				outcome, err := stage.Prove(s.Checks.Judge, cmp.Or(claim.Kind, found.kind, "bug"))(ctx, run, change)
				if err != nil {
					return outcome, err
				}
				change.Proof.Weakened = compare.Justified(found.claimed, change.Proof, s.Log.Redactor.String)
				verified := Verified{Problems: problems(claim, found.claimed, change), Proof: change.Proof, Dir: run.Dir, Baseline: run.Baseline, Checks: change.Checks}
				verified.Holds, verified.Warnings = len(verified.Problems) == 0, append([]string{}, run.Warnings...)
				verified.Conclusive = len(change.Proof.Inconclusive) == 0
				if shown, err = target.Redacted(s.Log.Redactor, verified); err == nil {
					err = s.Log.WriteJSON("verified.json", verified)
				}
				return outcome, err
			},
		}
	})
	return shown, err
}

func prepare(ctx context.Context, s *engine.Session, found change, trusted bool) error {
	workspaces, commands, gates, run := s.Checks.Workspaces, s.Checks.Commands, s.Checks.Gates, s.Run
	if err := workspaces.Open(ctx); err != nil {
		return err
	}
	if found.patch != nil {
		if err := workspaces.Current.Rebuild(ctx, found.patch, found.tree); err != nil {
			return err
		}
	}
	s.Log.Warn(s.Target.UnreadSettings(ctx)...)
	if found.dirty {
		s.Log.Warn("your uncommitted changes are left out: commit them, or leave out --base, to have them measured")
	}
	if found.tree == workspaces.Current.BaseTree {
		return stop.Setupf("there is no change: the head has the same files as commit %.7s. Name a commit, or give the older one as --base", run.BaseSHA)
	}
	if found.patch == nil {
		run.Commands = target.CommandsInForce(run.Settings.Repository.Commands, workspaces.Current.Base.Profile.Commands)
	}
	if err := commands.Restore(); err != nil {
		return err
	}
	if len(run.Commands.Verify) == 0 {
		return stop.Setupf("the base has no check that is configured or detected: %s", s.Target.HowToAddACheck(workspaces.Current.Base.Profile))
	}
	if err := commands.LeaveOutUnaffected(ctx, found.tree); err != nil {
		return err
	}
	after, err := workspaces.Current.Survey(ctx, found.tree)
	altered, operator := profile.InstallChanges(workspaces.Current.Base.Profile, after.Profile), s.Target.Settings.Sandbox
	if gates.Given = (&checks.Given{InstallsMore: len(altered) > 0}); gates.Given.InstallsMore && len(operator.InstallEnv)+len(operator.InstallFiles) > 0 && !trusted && !found.gated {
		return stop.Setupf("the change alters what is installed (%s), and install has your registry's credentials: read that part, then allow it with trust-dependencies",
			strings.Join(altered, ", "))
	}
	return err
}

func problems(claim Claim, claimed *record.Proof, change *record.Attempt) []string {
	problems, proof := []string{}, change.Proof
	for _, check := range change.Checks.Results {
		if check.Blocks() {
			problems = append(problems, fmt.Sprintf("%s %s", check.Command, check.Outcome()))
		}
	}
	for _, violation := range change.Violations {
		problems = append(problems, violation.Message)
	}
	if claim.Kind == "" && compare.LowerStatus(claimed, proof) && !proof.Obscured {
		problems = append(problems, fmt.Sprintf("it was claimed to be %s, and is %s", claimed.Verdict(), proof.Verdict()))
	} else if proof.AtFault() {
		problems = append(problems, "The change is unproven: "+proof.Reason+". If it is neither a bug fix nor a feature, "+cmp.Or(claim.Accept.Untested, "pass --kind refactor, docs or chore")+".")
	}
	for _, w := range proof.Unjustified() {
		if !claim.AllowWeakened {
			problems = append(problems, w.Sentence()+" If that is intended, "+cmp.Or(claim.Accept.Weakened, "pass --allow-weakened")+".")
		}
	}
	if concerns := len(proof.Concerns); claim.Strict && concerns > 0 {
		problems = append(problems, "The change raises "+text.Pluralize(concerns, "concern")+", and the check is strict. Test what each points at, or take that code out.")
	}
	if claim.Strict && len(proof.Inconclusive) > 0 {
		problems = append(problems, "The result is inconclusive, and the check is strict. Mend what kept it from telling.")
	}
	return problems
}

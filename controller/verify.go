package controller

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/page"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/skills/profile"
)

// Claim is a change that is said to pass its checks, to be caught by its tests, and to weaken no check without a reason.
type Claim struct {
	// Ref is a run or a pull request. Without it, the change is what Head has since it left Base.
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
}

// Verified is what became of a claim.
type Verified struct {
	Holds bool `json:"holds"`
	// Problems say why it does not.
	Problems []string      `json:"problems"`
	Proof    *record.Proof `json:"proof"`
	// Dir holds the logs.
	Dir      string           `json:"dir"`
	Baseline *record.CheckRun `json:"baseline"`
	Checks   *record.CheckRun `json:"checks"`
	Warnings []string         `json:"warnings"`
}

// Markdown is the page for a job's summary.
func (v Verified) Markdown() (string, error) { return page.Verified(v.Proof, v.Problems) }

// Kinds lists the kinds of change.
func Kinds() []string { return []string{"bug", "feature", "refactor", "docs", "chore"} }

// replay measures a change that no run here need have made.
type replay struct {
	*checker
	Claim
	// claimed is the proof that was published or recorded, if any.
	claimed *record.Proof
	// installsMore is whether the change alters what gets installed.
	installsMore bool
}

func (r *replay) dependencyViolations(context.Context, string, []workspace.Change) ([]record.Violation, error) {
	return nil, nil
}

func (r *replay) dependenciesApproved() bool { return r.installsMore }

// Verify measures a claim, with no model. It changes no run, and nothing on GitHub.
func (c *Controller) Verify(ctx context.Context, claim Claim) (Verified, error) {
	defer c.useCaches()()
	if claim.Kind = strings.ToLower(claim.Kind); claim.Kind != "" && !slices.Contains(Kinds(), claim.Kind) {
		return Verified{}, setupErrorf("the kind %q is not one of %s", claim.Kind, strings.Join(Kinds(), ", "))
	}
	home := filepath.Join(c.cachesDir(), "verify")
	id := record.NewID(time.Now())
	dir := filepath.Join(home, "work", id)
	defer workspace.Remove(dir) //nolint:errcheck // What stays is for gh factory clean.
	found, err := c.findChange(ctx, claim, dir)
	if err != nil {
		return Verified{}, asSetupError(err)
	}
	lease, err := record.NewStore(home).Create(ctx, id)
	if err != nil {
		return Verified{}, asSetupError(err)
	}
	defer lease.Release()
	recorder, _, err := c.newRecorder(found.scratch, lease, found.site)
	if err != nil {
		return Verified{}, err
	}
	defer recorder.close()
	r := &replay{checker: &checker{recorder: recorder, site: found.site, dir: dir}, Claim: claim, claimed: found.claimed}
	r.policy = r
	defer r.closeWorkplace()
	checks, err := r.measure(ctx, found)
	if err != nil {
		r.emit(record.Event{Kind: record.EventEnd, Failed: true})
		return Verified{}, r.conceal(err, false)
	}
	verified := Verified{Problems: r.problems(checks), Proof: r.run.Proof, Dir: lease.Dir, Baseline: r.run.Baseline, Checks: checks, Warnings: append([]string{}, r.run.Warnings...)}
	verified.Holds = len(verified.Problems) == 0
	shown, err := redacted(r.redactor, verified)
	return shown, cmp.Or(err, r.writeJSON("verified.json", verified))
}

func (r *replay) measure(ctx context.Context, found change) (checks *record.CheckRun, err error) {
	step := func(state record.State, work func() (summary string, failed bool)) {
		if err != nil {
			return
		}
		r.run.State, r.run.Stage = state, state
		r.emit(record.Event{Kind: record.EventStage})
		if summary, failed := work(); err == nil {
			r.emit(record.Event{Kind: record.EventResult, Text: summary, Failed: failed})
		}
	}
	step(record.Prepare, func() (string, bool) {
		err = r.prepare(ctx, found)
		return fmt.Sprintf("tree %.7s on commit %.7s, sandbox %s", found.tree, r.run.BaseSHA, r.run.Sandbox.Mode), false
	})
	step(record.Baseline, func() (summary string, _ bool) {
		summary, err = r.takeBaseline(ctx)
		return summary, false
	})
	step(record.Verify, func() (string, bool) {
		var violations []record.Violation
		if checks, violations, err = r.checkChange(ctx, found.tree, "change", false); err != nil {
			return "", true
		}
		r.run.Attempts = []record.Attempt{{Violations: violations}}
		if failed := commandsWhere(checks.Results, record.Check.Blocks); failed != "" {
			return "failed: " + failed, true
		}
		return "nothing newly fails", false
	})
	step(record.Prove, func() (string, bool) {
		if r.run.Proof, err = r.measureProof(ctx, checks, cmp.Or(r.Kind, found.kind, "bug"), "change"); err != nil {
			return "", true
		}
		r.carryJustifications()
		return describeProof(r.run.Proof), r.run.Proof.Missing()
	})
	return checks, err
}

func (r *replay) prepare(ctx context.Context, found change) error {
	if err := r.openWorkplace(ctx); err != nil {
		return err
	}
	if found.patch != nil {
		if err := r.place.Rebuild(ctx, found.patch, found.tree); err != nil {
			return err
		}
	}
	if found.dirty {
		r.warn("your uncommitted changes are left out: commit them to have them measured")
	}
	if found.tree == r.place.BaseTree {
		return setupErrorf("there is no change: the head has the same files as commit %.7s. Give the older commit as --base", r.run.BaseSHA)
	}
	if found.patch == nil {
		r.run.Commands = commandsInForce(r.run.Settings.Repository.Commands, r.place.base.profile.Commands)
	}
	if err := r.restoreCommands(); err != nil {
		return err
	}
	if len(r.commands.Verify) == 0 {
		return setupErrorf("the base has no check that is configured or detected: set repository.commands.verify")
	}
	after, err := r.place.survey(ctx, found.tree)
	altered, operator := profile.InstallChanges(r.place.base.profile, after.profile), r.site.settings.Sandbox
	if r.installsMore = len(altered) > 0; r.installsMore && len(operator.InstallEnv)+len(operator.InstallFiles) > 0 && !r.TrustDependencies && !found.gated {
		return setupErrorf("the change alters what is installed (%s), and install has your registry's credentials: read that part, then allow it with trust-dependencies",
			strings.Join(altered, ", "))
	}
	return err
}

// carryJustifications keeps the reviewer's, which were given for this very tree.
func (r *replay) carryJustifications() {
	if r.claimed == nil {
		return
	}
	for i, w := range r.run.Proof.Weakened {
		if at := slices.IndexFunc(r.claimed.Weakened, func(old record.Weakening) bool {
			return old.Kind == w.Kind && old.Subject == r.redactor.String(w.Subject)
		}); at >= 0 {
			r.run.Proof.Weakened[i].Justification = r.claimed.Weakened[at].Justification
		}
	}
}

func (r *replay) problems(checks *record.CheckRun) []string {
	problems, proof := []string{}, r.run.Proof
	for _, check := range checks.Results {
		if check.Blocks() {
			problems = append(problems, fmt.Sprintf("%s %s", check.Command, check.Outcome()))
		}
	}
	for _, violation := range r.run.Attempts[0].Violations {
		problems = append(problems, violation.Message)
	}
	if r.claimed != nil && r.Kind == "" && proof.Status.Strength() < r.claimed.Status.Strength() {
		problems = append(problems, fmt.Sprintf("it was claimed to be %s, and is %s", r.claimed.Verdict(), proof.Verdict()))
	} else if proof.Missing() {
		problems = append(problems, "it is unproven: "+proof.Reason)
	}
	for _, w := range proof.Unjustified() {
		if !r.AllowWeakened {
			problems = append(problems, strings.TrimSuffix(fmt.Sprintf("%s: %s; %s", w.Subject, w.What(), w.Detail), "; "))
		}
	}
	return problems
}

package conversation

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/excerpt"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// GuidanceFile keeps what the polish attempt's three roles are told, so that a resumed run tells them the same.
const GuidanceFile = "polish-guidance.md"

// brief gathers what the controller knows, for a role that works on the change. tree is what the workspace shows of that.
func (r *Roles) brief(ctx context.Context, name string, change *record.Attempt, tree string) (role.Brief, error) {
	run, shown := r.Log.Run, role.Of(r.Log.Run)
	brief := role.Brief{
		Profile: r.Workspaces.Current.Base.Profile, Commands: checks.ToldCommands(run), ReadTest: r.Tester.ReadFile,
		Baseline: checks.ToldBaseline(run), Task: run.Task, Findings: run.OpenFindings(), Round: len(pipeline.ReviewRounds(run)) + 1,
		Dismissed: run.DismissedFindings(), ForPerson: run.Planning != nil, Guest: run.Guest(), Attachments: r.attachments(name),
		Triage: shown.Triage, Spec: shown.Spec, Research: shown.Research, Plan: shown.Plan, TestReport: shown.TestReport,
		CanInstall: role.Authors(name) && r.Work.MayInstall() && r.Target.Settings.Tools.Allows("install"),
	}
	// The direct route's stand-ins say nothing new. A project's hold its tasks' criteria.
	standIns := run.Implied != nil && run.Project == nil
	if standIns && len(run.Finished(role.Refiner)) == 0 {
		brief.Spec = nil
	}
	if standIns && len(run.Finished(role.Planner)) == 0 {
		brief.Plan = nil
	}
	if run.Route == record.RoutePlain {
		brief.Triage = nil
	}
	if pipeline.TesterWasSkipped(run) {
		brief.TestReport = nil
	}
	brief.Withdrawn = slices.DeleteFunc(slices.Clone(run.Findings), func(f record.Finding) bool {
		return f.Status != record.FindingWithdrawn || len(f.History) == 0 || f.History[0].By != record.ByTester
	})
	if run.Publishing != nil {
		brief.Feedback = run.Publishing.Feedback
	}
	if merged := pipeline.LastMerged(run); merged != nil && !slices.ContainsFunc(run.Attempts[merged.Number-1:], isApproved) {
		brief.Conflicts = merged.Conflicts
	}
	if name == role.Tester || name == role.Reviewer {
		brief.Task.Answers = withoutAccounts(run.Task.Answers)
	}
	if run.Polishing() {
		guidance, err := os.ReadFile(filepath.Join(run.Dir, GuidanceFile))
		if brief.Guidance = string(guidance); err != nil {
			return brief, err
		}
	}
	if change != nil {
		if err := r.addChange(ctx, &brief, name, change, tree); err != nil {
			return brief, err
		}
	}
	err := r.addCode(ctx, &brief, name, tree)
	return brief, err
}

// addCode gives the lines that matter to the task, and the conventions that apply to their files.
func (r *Roles) addCode(ctx context.Context, brief *role.Brief, name, tree string) (err error) {
	places, names := r.pointedAt(*brief), excerpt.CodeNames(brief.Task.Title+"\n"+brief.Task.Description)
	if name == role.Triage {
		places, err = r.namedByTask(ctx, tree, names)
	} else if brief.Triage != nil {
		names = append(names, excerpt.CodeNames(brief.Triage.Summary)...)
	}
	var edited []string
	if brief.Previous != nil {
		edited = brief.Previous.Files
	}
	if err == nil {
		brief.Found, err = r.found(places, names, edited)
	}
	if err != nil {
		return err
	}
	if name == role.Triage {
		brief.Found = slices.DeleteFunc(brief.Found, func(f role.Found) bool { return f.Parts == nil })
	}
	// Those who choose files need the map. The others have been pointed to theirs.
	if name == role.Triage || name == role.Planner || name == role.Researcher || len(brief.Found)+len(edited) == 0 {
		brief.FileMap = role.FileMap(r.Workspaces.Current.Base.Paths)
	}
	worked := slices.Clone(edited)
	if brief.Plan != nil {
		for _, scope := range brief.Plan.Scope {
			worked = append(worked, r.Workspaces.Current.Relative(scope))
		}
	}
	for _, file := range brief.Found {
		if brief.Plan == nil && name != role.Reviewer {
			worked = append(worked, file.Path)
		}
	}
	brief.Instructions, err = r.instructions(ctx, name, worked)
	return err
}

// addChange gives the attempt, with its diff and what its checks found.
func (r *Roles) addChange(ctx context.Context, brief *role.Brief, name string, change *record.Attempt, tree string) (err error) {
	run := r.Log.Run
	brief.Previous = new(*change)
	// An interrupted repair has yet to answer what stopped the attempt before it.
	for i := change.Number - 1; i > 0 && run.Attempts[i].Status == record.AttemptInterrupted; i-- {
		brief.Previous.Checks, brief.Previous.Violations = run.Attempts[i-1].Checks, slices.Concat(brief.Previous.Violations, run.Attempts[i-1].Violations)
	}
	if brief.Previous.Tree != tree {
		// That attempt was not stored, and is lost with its workspace.
		changes, err := r.Workspaces.Current.Changes(ctx, r.Workspaces.Current.BaseTree, tree)
		if err != nil {
			return err
		}
		brief.Previous.Tree, brief.Previous.Files = tree, workspace.PathsOf(changes)
	}
	brief.Previous.Checks = checks.Told(r.Log.Run, brief.Previous.Checks, brief.Previous.Files)
	if brief.Diff, err = r.InlineDiff(ctx, r.Workspaces.Current.BaseTree, tree); err != nil {
		return err
	}
	if last := lastJudged(run, change); name == role.Reviewer && last != nil {
		if err := r.Workspaces.Restore(ctx, last); err != nil {
			return err
		}
		brief.RepairDiff, err = r.InlineDiff(ctx, last.Tree, tree)
	}
	return err
}

// withoutAccounts keeps what a blocked implementer said from those who judge its work.
func withoutAccounts(answers []record.Answer) []record.Answer {
	answers = slices.Clone(answers)
	for i, answer := range answers {
		if answer.Cause == record.CauseBlocked {
			answers[i].Question = pipeline.BlockedReason
		}
	}
	return answers
}

// lastJudged is the latest candidate before the change that a reviewer or people have seen, on this base.
func lastJudged(run *record.Run, change *record.Attempt) *record.Attempt {
	for i, attempt := range slices.Backward(run.Attempts[:change.Number-1]) {
		if attempt.Parent == run.BaseSHA && (attempt.Review != nil || attempt.Carried != "" && attempt.Tasks == nil) {
			return &run.Attempts[i]
		}
	}
	return nil
}

func isApproved(attempt record.Attempt) bool { return attempt.Status == record.AttemptApproved }

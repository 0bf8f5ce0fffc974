package conversation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/toolbox"
)

// GuidanceFile keeps what the polish attempt's three roles are told, so that a resumed run tells them the same.
const GuidanceFile = "polish-guidance.md"

// What a brief may hold. Each model turn pays for all of it again.
const (
	maxFoundFiles  = 30
	maxFoundBytes  = 24 << 10
	maxInlineDiff  = 60 << 10
	maxInstruction = 32 << 10
)

// brief gathers what the controller knows, for a role that works on tree.
func (r *Roles) brief(ctx context.Context, name, tree string) (role.Brief, error) {
	run, shown := r.Log.Run, role.Of(r.Log.Run)
	brief := role.Brief{
		Profile: r.Checker.Workspace.Base.Profile, Commands: run.Commands, FileMap: role.FileMap(r.Checker.Workspace.Base.Paths),
		Baseline: run.Baseline, Task: run.Task, Findings: run.OpenFindings(), Round: len(pipeline.ReviewRounds(run)) + 1,
		Dismissed: run.DismissedFindings(), ForPerson: run.Planning != nil,
		Triage: shown.Triage, Spec: shown.Spec, Research: shown.Research, Plan: shown.Plan, TestReport: shown.TestReport,
		CanInstall: role.Writes(name) && r.Checker.MayInstall() && r.Target.Settings.Tools.Allows("install"),
	}
	// The direct route's stand-ins say nothing new. A project's hold its tasks' criteria.
	standIns := run.Implied != nil && run.Project == nil
	if standIns && len(run.Finished(role.Refiner)) == 0 {
		brief.Spec = nil
	}
	if standIns && len(run.Finished(role.Planner)) == 0 {
		brief.Plan = nil
	}
	if run.Publishing != nil {
		brief.Feedback = run.Publishing.Feedback
	}
	if carried := pipeline.LastCarried(run); carried != nil && !slices.ContainsFunc(run.Attempts[carried.Number-1:], isApproved) {
		brief.Conflicts = carried.Conflicts
	}
	if name == role.Tester || name == role.Reviewer {
		brief.Task.Answers = withoutAccounts(run.Task.Answers)
	}
	var err error
	if run.Polishing() {
		guidance, err := os.ReadFile(filepath.Join(run.Dir, GuidanceFile))
		if brief.Guidance = string(guidance); err != nil {
			return brief, err
		}
	}
	if brief.Instructions, err = r.instructions(ctx); err != nil {
		return brief, err
	}
	if brief.Found, err = r.found(brief); err != nil || len(run.Attempts) == 0 {
		return brief, err
	}
	brief.Previous = new(*run.LastAttempt())
	// An interrupted repair has yet to answer what stopped the attempt before it.
	for i := len(run.Attempts) - 1; i > 0 && run.Attempts[i].Status == record.AttemptInterrupted; i-- {
		brief.Previous.Checks, brief.Previous.Violations = run.Attempts[i-1].Checks, slices.Concat(brief.Previous.Violations, run.Attempts[i-1].Violations)
	}
	if brief.Previous.Tree != tree {
		// That attempt was not stored, and is lost with its workspace.
		changes, err := r.Checker.Workspace.Changes(ctx, r.Checker.Workspace.BaseTree, tree)
		if err != nil {
			return brief, err
		}
		brief.Previous.Tree, brief.Previous.Files = tree, workspace.PathsOf(changes)
	}
	if brief.Diff, err = r.InlineDiff(ctx, r.Checker.Workspace.BaseTree, tree); err != nil {
		return brief, err
	}
	if last := lastJudged(run); name == role.Reviewer && last != nil {
		if err := r.Checker.Restore(ctx, last); err != nil {
			return brief, err
		}
		brief.RepairDiff, err = r.InlineDiff(ctx, last.Tree, tree)
	}
	return brief, err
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

// lastJudged is the latest candidate before the present one that a reviewer or people have seen, on this base.
func lastJudged(run *record.Run) *record.Attempt {
	for i, attempt := range slices.Backward(run.Attempts[:len(run.Attempts)-1]) {
		if attempt.Parent == run.BaseSHA && (attempt.Review != nil || attempt.Carried != "" && attempt.Tasks == nil) {
			return &run.Attempts[i]
		}
	}
	return nil
}

// InlineDiff is empty when the diff is too large for a prompt.
func (r *Roles) InlineDiff(ctx context.Context, from, to string) (string, error) {
	diff, err := r.Checker.Workspace.Diff(ctx, from, to)
	if len(diff) > maxInlineDiff || errors.Is(err, workspace.ErrTooLarge) {
		return "", nil
	}
	return diff, err
}

// instructions come from the base, so a change cannot instruct its own reviewer.
func (r *Roles) instructions(ctx context.Context) ([]role.File, error) {
	var files []role.File
	for _, name := range []string{"AGENTS.md", ".github/copilot-instructions.md"} {
		if !r.Log.Run.Settings.Repository.Instructions || !r.Checker.Workspace.Base.Has(name) {
			continue
		}
		const readLimit = 1 << 20
		content, err := r.Checker.Workspace.ReadFile(ctx, r.Checker.Workspace.BaseTree, name, readLimit)
		if errors.Is(err, workspace.ErrTooLarge) {
			r.Log.Warn(name + " is over 1 MiB, and was not shown to the roles")
			continue
		} else if err != nil {
			return nil, err
		}
		text, err := taskfile.Decode(content)
		if err != nil {
			return nil, err
		}
		if len(text) > maxInstruction {
			r.Log.Warn(fmt.Sprintf("%s is over %d KiB, so the roles saw only its start and end", name, maxInstruction>>10))
		}
		// One of the two is often a link to the other.
		text = toolbox.Clip(r.Log.Redactor.String(text), maxInstruction)
		if strings.TrimSpace(text) != "" && !slices.ContainsFunc(files, func(f role.File) bool { return f.Text == text }) {
			files = append(files, role.File{Path: name, Text: text})
		}
	}
	return files, nil
}

// found returns the files that earlier roles named or read, most telling first, with the text of those that fit.
func (r *Roles) found(brief role.Brief) ([]role.File, error) {
	var paths []string
	if brief.Plan != nil {
		paths = append(paths, brief.Plan.Scope...)
	}
	if brief.Triage != nil {
		paths = append(paths, brief.Triage.Files...)
	}
	for _, invocation := range slices.Backward(r.Log.Run.Invocations) {
		paths = append(paths, invocation.FilesRead...)
	}
	root, err := os.OpenRoot(r.Checker.Workspace.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var files []role.File
	room := int64(maxFoundBytes)
	for _, path := range paths {
		file := role.File{Path: r.Checker.Workspace.Relative(path)}
		if len(files) == maxFoundFiles || !r.Checker.Workspace.Base.Has(file.Path) || slices.ContainsFunc(files, func(f role.File) bool { return f.Path == file.Path }) {
			continue
		}
		info, err := root.Lstat(file.Path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if info.Size() <= room {
			if content, err := root.ReadFile(file.Path); err == nil && utf8.Valid(content) && !slices.Contains(content, 0) {
				file.Text, room = string(content), room-info.Size()
			}
		}
		files = append(files, file)
	}
	return files, nil
}

func isApproved(attempt record.Attempt) bool { return attempt.Status == record.AttemptApproved }

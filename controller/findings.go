package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

const maxFindingBytes = 16 << 10

// FindingChange is what a person says of a finding. A nil field stays as it is.
type FindingChange struct {
	Message, Category, Evidence, Confidence, Path *string
	Line                                          *int
	Blocking                                      *bool
	// Dismiss is the reason to set it aside. Reopen undoes that, or a reviewer's closing it.
	Dismiss *string
	Reopen  bool
	// BasedOn is the revision that the person saw. Unless it is 0, any other refuses the change.
	BasedOn int
}

// ChangeFinding revises a run's finding, or adds one if id is empty, even while the run is going. It returns both as stored.
func (c *Controller) ChangeFinding(ctx context.Context, ref, id string, change FindingChange) (*record.Run, record.Finding, error) {
	id = strings.ToUpper(id)
	run, err := c.amend(ctx, ref, func(run *record.Run) error {
		if run.Parent != "" && run.State == record.Done {
			return setupErrorf("run %s is a finished task: take the finding to its project, %s", run.ID, run.Parent)
		}
		if id == "" {
			if run.Candidate() == nil {
				return setupErrorf("run %s holds no change to find fault with: give it guidance with resume --note", run.ID)
			}
			id = nextFindingID(run.Findings, "P")
			run.Findings = append(run.Findings, record.Finding{ID: id, FindingState: record.FindingState{Category: "correctness", Status: record.FindingOpen}})
		}
		finding := run.Finding(id)
		switch {
		case finding == nil:
			return setupErrorf("run %s has no finding %q: see gh factory findings list %[1]s", run.ID, id)
		case change.BasedOn != 0 && change.BasedOn != finding.Revision:
			return fmt.Errorf("%s is at revision %d, not %d, so nothing was changed: read it again with gh factory findings list %s", id, finding.Revision, change.BasedOn, run.ID)
		}
		if err := change.apply(&finding.FindingState); err != nil {
			return asSetupError(err)
		}
		finding.Revise(record.ByPerson, len(run.Attempts))
		c.adviseAfterFindings(run)
		return nil
	})
	if err != nil {
		return nil, record.Finding{}, err
	}
	return run, *run.Finding(id), nil
}

func (change FindingChange) apply(f *record.FindingState) error {
	for field, given := range map[*string]*string{
		&f.Message: change.Message, &f.Category: change.Category, &f.Evidence: change.Evidence,
		&f.Confidence: change.Confidence, &f.Path: change.Path, &f.Note: change.Dismiss,
	} {
		if given != nil {
			*field = strings.TrimSpace(unixLines(*given))
		}
	}
	f.Line, f.Blocking, f.Confidence = *cmp.Or(change.Line, &f.Line), *cmp.Or(change.Blocking, &f.Blocking), strings.ToLower(f.Confidence)
	if change.Path != nil && f.Path != "" {
		f.Path = path.Clean(f.Path)
	}
	if change.Dismiss != nil {
		f.Status = record.FindingDismissed
	} else if change.Reopen {
		f.Status, f.Note = record.FindingOpen, ""
	}
	switch text := f.Message + f.Category + f.Evidence + f.Path + f.Note; {
	case f.Message == "":
		return errors.New("a finding needs a --message that says what is wrong")
	case change.Dismiss != nil && f.Note == "":
		return errors.New("a dismissal needs a --reason, which the pull request shows")
	case !slices.Contains([]string{"", "low", "medium", "high"}, f.Confidence):
		return errors.New("--confidence must be low, medium or high")
	case change.Line != nil && (f.Line < 0 || f.Line > 0 && f.Path == ""):
		return errors.New("--line takes a number from 1, and needs a --path")
	case len(text) > maxFindingBytes:
		return errors.New("the finding is over the limit of 16 KiB: shorten it")
	default:
		return checkText("finding", text)
	}
}

// nextFindingID numbers people's findings apart from the reviewer's, as both may add one at once.
func nextFindingID(findings []record.Finding, prefix string) string {
	others := slices.DeleteFunc(slices.Clone(findings), func(f record.Finding) bool { return !strings.HasPrefix(f.ID, prefix) })
	return fmt.Sprint(prefix, len(others)+1)
}

// adviseAfterFindings keeps the command that continues true of a run that has ended.
func (c *Controller) adviseAfterFindings(run *record.Run) {
	r := recorder{controller: c, run: run}
	switch {
	case !run.State.Ended():
	case stageForFindings(run) != "":
		run.Next = r.resumeCommand()
	case run.State == record.Done && run.PullRequest != nil:
		run.Next = c.commandLine([]string{"publish", run.ID}) // That brings its description up to date.
	case run.State == record.Done:
		run.Next = r.applyCommand()
	}
}

// amend changes a record that another process may be driving. That one keeps only what takeEdits does.
func (c *Controller) amend(ctx context.Context, ref string, change func(*record.Run) error) (*record.Run, error) {
	run, err := c.Load(ref)
	if err != nil {
		return nil, err
	}
	s, _ := c.resolve(ctx, Target{Repo: run.Repository}) // Without its clone, the environment's secrets are still known.
	edit, err := record.BeginEdit(ctx, run.Dir)
	if err != nil {
		return nil, err
	}
	defer edit.End()
	if run, err = edit.Load(); err != nil {
		return nil, asSetupError(err)
	}
	if err := change(run); err != nil {
		return nil, err
	}
	encoded, err := (&recorder{redactor: c.redactorFor(s, run.Repository, run.Script)}).encode(run)
	if err == nil {
		err = edit.WriteFile(record.RunFile, encoded)
	}
	if err == nil {
		run, err = edit.Load()
	}
	if err != nil || !run.State.Ended() {
		return run, err
	}
	page, err := report(run)
	return run, cmp.Or(err, edit.WriteFile(record.ReportFile, page))
}

// takeEdits brings what people stored into the run that a driver holds. Their word replaces a reviewer's that crossed it.
func takeEdits(run, stored *record.Run) {
	run.Questions = stored.Questions
	for _, theirs := range stored.Findings {
		said, ours := theirs.LastByPerson(), run.Finding(theirs.ID)
		switch {
		case said == nil:
		case ours == nil && theirs.Round > 0: // It went with a polish that was dropped.
		case ours == nil:
			run.Findings = append(run.Findings, theirs)
		case ours.LastByPerson() == nil || !ours.LastByPerson().At.Equal(said.At):
			*ours = theirs
		}
	}
}

// stageForFindings is where people's findings send the run, or empty: to a repair that has yet
// to hear one, or back to the reviewer once all that blocked is dismissed.
func stageForFindings(run *record.Run) record.State {
	last := run.LastAttempt()
	if last == nil || run.Polishing() {
		return ""
	}
	unheard := slices.ContainsFunc(run.Findings, func(f record.Finding) bool {
		return awaitsRepair(run, f) || f.Blocks() && last.Status == record.AttemptApproved
	})
	switch {
	case unheard && slices.Contains([]record.State{record.Test, record.Review, record.Publish, record.CI}, run.Stage):
		return record.Implement
	case run.Stage != record.Implement || slices.ContainsFunc(run.Findings, record.Finding.Blocks):
	case last.Status == record.AttemptRejected:
		return record.Review
	case last.Status == record.AttemptStalled && stalledOnReview(run):
		return record.Gate // Such an attempt has no verdicts of its own.
	}
	return ""
}

// awaitsRepair holds for a blocking finding that a person wrote or changed after the latest repair began.
func awaitsRepair(run *record.Run, f record.Finding) bool {
	said, repairs := f.LastByPerson(), run.Finished(role.Implementer)
	return f.Blocks() && said != nil && (len(repairs) == 0 || said.At.After(repairs[len(repairs)-1].StartedAt))
}

// stalledOnReview is whether the repairs since a rejection have left its tree as it was.
func stalledOnReview(run *record.Run) bool {
	for _, attempt := range slices.Backward(run.Attempts) {
		if attempt.Status != record.AttemptStalled {
			return attempt.Status == record.AttemptRejected && attempt.Tree == run.LastAttempt().Tree
		}
	}
	return false
}

// followFindings takes the run there, out of an ending that no longer holds.
func followFindings(run *record.Run) (moved bool) {
	stage := stageForFindings(run)
	if stage != "" {
		run.State, run.Stage, run.Hold = stage, stage, nil
	}
	return stage != ""
}

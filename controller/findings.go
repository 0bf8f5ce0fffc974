package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/taskfile"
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
	run, err := runlog.Amend(ctx, c.machine, ref, func(run *record.Run) error {
		if run.Parent != "" && run.State == record.Done {
			return stop.Setupf("run %s is a finished task: take the finding to its project, %s", run.ID, run.Parent)
		}
		if id == "" {
			if run.Candidate() == nil {
				return stop.Setupf("run %s holds no change to find fault with: give it guidance with resume --note", run.ID)
			}
			id = pipeline.NextFindingID(run.Findings, "P")
			run.Findings = append(run.Findings, record.Finding{ID: id, FindingState: record.FindingState{Category: "correctness", Status: record.FindingOpen}})
		}
		finding := run.Finding(id)
		switch {
		case finding == nil:
			return stop.Setupf("run %s has no finding %q: see gh factory findings list %[1]s", run.ID, id)
		case change.BasedOn != 0 && change.BasedOn != finding.Revision:
			return fmt.Errorf("%s is at revision %d, not %d, so nothing was changed: read it again with gh factory findings list %s", id, finding.Revision, change.BasedOn, run.ID)
		}
		if err := change.apply(&finding.FindingState); err != nil {
			return stop.Setup(err)
		}
		finding.Revise(record.ByPerson, len(run.Attempts))
		runlog.Apply(c.machine, run, pipeline.FindingEdited{})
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
			*field = strings.TrimSpace(taskfile.UnixLines(*given))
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
		return taskfile.CheckText("finding", text)
	}
}

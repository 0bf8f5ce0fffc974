package runlog

import (
	"context"

	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// Amend changes a record that another process may be driving. That one keeps only what takeEdits does.
func Amend(ctx context.Context, m *target.Machine, ref string, change func(*record.Run) error) (*record.Run, error) {
	run, err := m.Load(ref)
	if err != nil {
		return nil, err
	}
	t, _ := m.Resolve(ctx, target.Target{Repo: run.Repository}) // Without its clone, the environment's secrets are still known.
	edit, err := record.BeginEdit(ctx, run.Dir)
	if err != nil {
		return nil, err
	}
	defer edit.End()
	if run, err = edit.Load(); err != nil {
		return nil, stop.Setup(err)
	}
	if err := change(run); err != nil {
		return nil, err
	}
	encoded, err := target.EncodeRedacted(t.Redactor(run.Repository, run.Script), run)
	if err == nil {
		err = edit.WriteFile(record.RunFile, encoded)
	}
	if err == nil {
		run, err = edit.Load()
	}
	if err != nil || !run.State.Ended() {
		return run, err
	}
	return run, writeReport(run, edit.WriteFile)
}

// takeEdits brings what people stored into the run that an engine holds. Their word replaces a reviewer's that crossed it.
func takeEdits(run, stored *record.Run) {
	run.Questions, run.Applied = stored.Questions, stored.Applied
	if stored.PullRequest != nil && run.PullRequest != nil {
		run.PullRequest.Fate = stored.PullRequest.Fate
	}
	if stored.Project != nil && run.Project != nil {
		for _, theirs := range stored.Project.Tasks {
			if ours := run.Project.Task(theirs.ID); ours != nil && ours.Run == theirs.Run {
				ours.Asked = theirs.Asked
			}
		}
	}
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

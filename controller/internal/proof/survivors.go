package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-factory/controller/internal/proof/mutate"
	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// variant is a version of one file, and the concern that it raises if no test fails on it.
type variant struct {
	record.Concern
	text string
}

// fate is what the tests make of an edit. It is unknown for one that does not build, or that there is no time for.
type fate int

const (
	unknown fate = iota
	noticed
	survived
)

// tryMutants takes from each hunk in turn, so that all get one. A hunk's first survivor is its last mutant.
func (m *pinning) tryMutants(ctx context.Context, parts []mutate.Part, queues [][]mutate.Mutant, survivors []variant) ([]variant, error) {
	for tried := 0; slices.ContainsFunc(queues, func(queue []mutate.Mutant) bool { return len(queue) > 0 }); {
		for i, queue := range queues {
			if len(queue) == 0 {
				continue
			} else if tried++; tried > maxMutants || len(survivors) >= maxSurvivors {
				return survivors, nil
			}
			mutant, file := queue[0], parts[i].Edit.New
			v := variant{
				record.Concern{Kind: record.ConcernMutant, Path: file.Path, Line: mutant.Line + 1, Detail: "no test fails when " + mutant.What},
				file.With(source.Line(mutant.Line), mutant.Text),
			}
			fate, err := m.try(ctx, m.near, "mutant", v)
			if queues[i] = queue[1:]; err != nil {
				return nil, err
			} else if fate == survived {
				survivors, queues[i] = append(survivors, v), nil
			}
		}
	}
	return survivors, nil
}

// confirm keeps the survivors that the other tests miss too.
func (m *pinning) confirm(ctx context.Context, survivors []variant) (confirmed []variant, _ error) {
	if !m.isNarrow() {
		return survivors, nil
	}
	for _, v := range survivors {
		m.reach.Tried-- // It has been counted.
		fate, err := m.try(ctx, m.all, "all-tests", v)
		if err != nil {
			return nil, err
		} else if fate == survived {
			confirmed = append(confirmed, v)
		}
	}
	return confirmed, nil
}

// isCleanup tells a hunk that only takes out what the rest of the change has made needless: by itself, it breaks the base's tests.
func (m *pinning) isCleanup(ctx context.Context, part mutate.Part) (bool, error) {
	e, h := part.Edit, part.Hunk
	i := slices.IndexFunc(m.changes, func(c workspace.Change) bool { return c.Path == e.New.Path && !c.Added })
	if i < 0 || !e.New.Language.Known || !containsAll(e.Old.Names(h.Old), e.New.Names(h.New)) || time.Now().Add(m.took).After(m.deadline) {
		return false, nil
	}
	alone, err := m.treeWith(ctx, m.changes[i:i+1], e.New.Path, e.Old.With(h.Old, e.New.Lines[h.New.Start:h.New.End]...))
	if err != nil {
		return false, err
	}
	verdict, err := m.judge(ctx, Experiment{Name: "alone", Tree: alone, Plan: m.near, Patience: m.patience()}, m.Base)
	return verdict == noticed, err
}

// patience is the time for a mutant, which may never end.
func (m *pinning) patience() time.Duration { return 10*time.Second + 3*m.took }

// try leaves the last third of the time to confirm what survived.
func (m *pinning) try(ctx context.Context, plan Plan, name string, v variant) (_ fate, err error) {
	experiment, deadline := Experiment{Name: name, Plan: plan}, m.deadline
	if name != "all-tests" {
		experiment.Patience = m.patience()
		if m.isNarrow() {
			deadline = deadline.Add(-m.MutationTime / 3)
		}
	}
	if time.Now().Add(m.took).After(deadline) {
		m.reach.OutOfTime = true
		return unknown, nil
	}
	if experiment.Tree, err = m.treeWith(ctx, m.changes, v.Path, v.text); err != nil {
		return unknown, err
	}
	verdict, err := m.judge(ctx, experiment, m.Change)
	if verdict != unknown {
		m.reach.Tried++
	}
	return verdict, err
}

// treeWith is the base with the changes, in which the file has this text.
func (m *pinning) treeWith(ctx context.Context, changes []workspace.Change, file, text string) (string, error) {
	blob, err := m.Workspace.Store(ctx, text)
	if err != nil {
		return "", err
	}
	changes = slices.Clone(changes)
	for i := range changes {
		if changes[i].Path == file {
			changes[i].Blob = blob
		}
	}
	return m.Workspace.BaseWith(ctx, changes)
}

// judge runs an experiment under a number of its own, and compares its results with the expected ones.
func (m *pinning) judge(ctx context.Context, experiment Experiment, expected []Result) (fate, error) {
	m.experiments++
	experiment.Name = fmt.Sprint(experiment.Name, "-", m.experiments)
	results, err := m.run(ctx, experiment, expected)
	if _, uninstalled := errors.AsType[InstallError](err); uninstalled {
		return unknown, nil
	} else if err != nil {
		return unknown, err
	}
	verdict := survived
	for i, result := range results {
		failed := failuresOf(i, expected[i], result, experiment.Plan[i])
		if result.TimedOut || slices.ContainsFunc(failed, func(f failure) bool { return f.Outcome == testrun.Failed }) {
			verdict = noticed
		} else if (len(failed) > 0 || result.Unbuilt) && verdict != noticed {
			verdict = unknown
		}
	}
	return verdict, nil
}

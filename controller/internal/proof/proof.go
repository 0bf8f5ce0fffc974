// Package proof measures whether a change's tests catch it, and whether it
// weakened the checks. It decides from results alone, and calls no model.
package proof

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"time"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Plan says which verify commands to run, by their index, and on which suites.
type Plan map[int]testrun.Selection

// Experiment is a plan to run on a tree, with its logs under Name.
type Experiment struct {
	Name, Tree string
	Plan       Plan
	// Cover are the files whose lines are to be measured.
	Cover []string
	// Patience, if set, is the time that each command gets.
	Patience time.Duration
}

// RunExperiment builds an experiment's tree afresh, and runs its plan.
type RunExperiment func(context.Context, Experiment) (map[int]Result, error)

// Purpose says what an experiment of the proof is for. It is empty for any other.
func Purpose(experiment string) string {
	for _, row := range []struct{ pattern, purpose string }{
		{"*-again", "running that again, to rule out a flaky test"},
		{"*-control", "running the same tests where they should pass"},
		{"red*", "running the change's tests on the base"},
		{"coverage", "measuring which changed lines the tests run"},
		{"undo-*", "running the tests with one hunk undone"},
		{"alone-*", "trying that hunk alone on the base"},
		{"mutant-*", "running the tests on a mutant"},
		{"{coverage-all,all-tests-*}", "trying that with all tests"},
		{"old-failures", "running what already failed on the base again"},
		{"base-tests", "running the base's tests on the change"},
	} {
		if matches(experiment, row.pattern) {
			return row.purpose
		}
	}
	return ""
}

// InstallError is a RunExperiment's when install fails. Dir holds the check's log.
type InstallError struct {
	record.Check
	Dir string
}

func (e InstallError) Error() string {
	return fmt.Sprintf("%s %s, though it has worked before. Log: %s", e.Command, e.Outcome(), filepath.Join(e.Dir, e.Log))
}

// Subject is a change whose checks have run.
type Subject struct {
	Workspace *workspace.Workspace
	Tree      string
	// Kind is triage's, and Commands are all that check the repository.
	Kind     string
	Commands []string
	// Linters are the commands that are known to run no test.
	Linters []string
	// TestFiles are patterns of more test files than the usual names.
	TestFiles []string
	// Base and Change are the verify commands' results, in order.
	Base, Change []Result
	// Checks are the results of all commands on the change. Unrunnable are the test commands that could not run on the base.
	Checks        []record.Check
	Unrunnable    []record.NotRun
	MutationTime  time.Duration
	RunExperiment RunExperiment
}

type prover struct {
	Subject
	// tests and rest divide the changes.
	changes, tests, rest []workspace.Change
	// The edits are those of the tests, of the code that a test could catch, and of all other source, be it only in comments.
	testEdits, codeEdits, sourceEdits []source.Edit
	// orphans are new definitions with tests of their own, which have no place on the base.
	orphans []string
	// witnesses are the tests that catch the change, and fixedValues the literals of those that were red on the base.
	witnesses   []failure
	fixedValues []string
	// baseFiles are the base's, and baseFolders all that hold them.
	baseFiles   []string
	baseFolders map[string]bool
}

// Step adds what it measures to the proof, which holds what the steps before it found.
type Step func(context.Context, *record.Proof) error

// steps run in this order. Each has a file of its own.
func (p *prover) steps() []Step {
	return []Step{
		p.tally,
		p.inconclusive,
		p.weakened,
		p.redThenGreen,
		p.hollow,
		p.pinned,
	}
}

func newProver(ctx context.Context, subject Subject) (*prover, error) {
	w := subject.Workspace
	changes, err := w.Changes(ctx, w.BaseTree, subject.Tree)
	if err != nil {
		return nil, err
	}
	p := &prover{Subject: subject, changes: changes, baseFolders: map[string]bool{".": true}}
	if p.baseFiles, err = w.Paths(ctx, w.BaseTree); err != nil {
		return nil, err
	}
	for _, file := range p.baseFiles {
		for folder := path.Dir(file); !p.baseFolders[folder]; folder = path.Dir(folder) {
			p.baseFolders[folder] = true
		}
	}
	return p, p.sortChanges(ctx)
}

// Measure makes the proof. Its weakenings are not justified.
func Measure(ctx context.Context, subject Subject) (*record.Proof, error) {
	started := time.Now()
	p, err := newProver(ctx, subject)
	if err != nil {
		return nil, err
	}
	proof := &record.Proof{BaseSHA: p.Workspace.Base, Tree: p.Tree, Kind: p.Kind, Tests: []record.Witness{}}
	for _, step := range p.steps() {
		if err = step(ctx, proof); err != nil {
			break
		}
	}
	proof.Concerns = append([]record.Concern{}, proof.Concerns...) // JSON has a list, never null.
	proof.Seconds = time.Since(started).Seconds()
	return proof, err
}

func isRed(test testrun.Test) bool { return test.Outcome.Red() }

// read takes a file that is too large for an empty one: it is data, and holds no test or setting.
func (p *prover) read(ctx context.Context, tree, file string) ([]byte, error) {
	const limit = 8 << 20
	content, err := p.Workspace.ReadFile(ctx, tree, file, limit)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, nil
	}
	return content, err
}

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

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// Plan says which verify commands to run, by their index, and on which suites.
type Plan map[int]testrun.Selection

// Trial builds a tree afresh and runs a plan on it, with its logs under name.
type Trial func(ctx context.Context, name, tree string, plan Plan) (map[int]Result, error)

// InstallError is a Trial's when install fails. Dir holds the check's log.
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
	Trial        Trial
}

type prover struct {
	Subject
	changes, tests, code []workspace.Change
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
		p.weakened,
		p.redThenGreen,
	}
}

// Measure makes the proof. Its weakenings are not justified.
func Measure(ctx context.Context, subject Subject) (*record.Proof, error) {
	started, w := time.Now(), subject.Workspace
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
	for _, change := range changes {
		if installsForTests(change.Path) {
			continue // It stays with the lock file and the code, and is not code to be proven.
		}
		if isTestFile(change.Path, p.TestFiles) {
			p.tests = append(p.tests, change)
		} else if inert, err := p.inert(ctx, change); err != nil {
			return nil, err
		} else if !inert {
			p.code = append(p.code, change)
		}
	}
	proof := &record.Proof{BaseSHA: w.Base, Tree: p.Tree, Kind: p.Kind, Tests: []record.Witness{}}
	for _, step := range p.steps() {
		if err = step(ctx, proof); err != nil {
			break
		}
	}
	proof.Seconds = time.Since(started).Seconds()
	return proof, err
}

func isRed(test testrun.Test) bool { return test.Outcome.Red() }

// read and hunks take a file that is too large for an empty one: it is data, and holds no test or setting.
func (p *prover) read(ctx context.Context, tree, file string) ([]byte, error) {
	const limit = 8 << 20
	content, err := p.Workspace.ReadFile(ctx, tree, file, limit)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, nil
	}
	return content, err
}

func (p *prover) hunks(ctx context.Context, change workspace.Change) ([]workspace.Hunk, error) {
	hunks, err := p.Workspace.Hunks(ctx, change)
	if errors.Is(err, workspace.ErrTooLarge) {
		return nil, nil
	}
	return hunks, err
}

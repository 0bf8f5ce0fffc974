// Package proof measures whether a change's tests catch it, and whether it
// weakened the checks. It decides from results alone, and calls no model.
package proof

import (
	"cmp"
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
	p.tally(proof)
	if proof.Weakened, err = p.weakened(ctx); err == nil {
		err = p.redThenGreen(ctx, proof)
	}
	proof.Seconds = time.Since(started).Seconds()
	return proof, err
}

func (p *prover) tally(proof *record.Proof) {
	lists := []*[]string{&proof.NewFailures, &proof.AlreadyFailing, &proof.Mended, &proof.Flaky}
	for i, after := range p.Change {
		before := p.Base[i]
		proof.Before, proof.After = plus(proof.Before, before.Counts), plus(proof.After, after.Counts)
		proof.NewFailures, proof.Flaky = append(proof.NewFailures, after.NewFailures...), append(proof.Flaky, after.Flaky...)
		if after.Blocks() && len(after.NewFailures) == 0 {
			proof.NewFailures = append(proof.NewFailures, after.Command)
		}
		successors, failed := successors(before.Tests, after.Tests, p.changes), before.Tests.Where(isRed).Leaves()
		for _, test := range failed {
			if now := after.Tests.Find(successors[test.ID]); now.Outcome.Red() {
				proof.AlreadyFailing = append(proof.AlreadyFailing, now.String())
			} else if now.Outcome == testrun.Passed {
				proof.Mended = append(proof.Mended, now.String())
			}
		}
		if len(failed) == 0 && after.AlreadyFailing {
			proof.AlreadyFailing = append(proof.AlreadyFailing, after.Command)
		}
	}
	for _, list := range lists {
		*list = append([]string{}, capped(*list)...)
	}
}

func isRed(test testrun.Test) bool { return test.Outcome.Red() }

func plus(sum, counts *record.TestCounts) *record.TestCounts {
	if sum == nil || counts == nil {
		return cmp.Or(sum, counts)
	}
	return &record.TestCounts{Passed: sum.Passed + counts.Passed, Failed: sum.Failed + counts.Failed, Skipped: sum.Skipped + counts.Skipped}
}

// maxListed bounds a list in a record. The whole results are in the run's folder.
const maxListed = 100

// capped ends a long list in a count of the rest. It also takes lists that were capped and joined, and adds up their counts.
func capped(names []string) (list []string) {
	const rest = "and %d more"
	more := 0
	for _, name := range names {
		var count int
		switch _, err := fmt.Sscanf(name, rest+"\n", &count); {
		case err == nil:
			more += count
		case len(list) < maxListed:
			list = append(list, name)
		default:
			more++
		}
	}
	if more > 0 {
		list = append(list, fmt.Sprintf(rest, more))
	}
	return list
}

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

package eval

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/workspace"
)

const (
	// maxFiles is where a change stops being one fix.
	maxFiles = 30
	// maxDropsInARow ends a search of history that no longer builds.
	maxDropsInARow = 25
	maxSourceBytes = 1 << 20
)

// unfit is why a candidate is no case.
type unfit struct{ reason, logs string }

func (u unfit) Error() string { return u.reason }

// candidate is a commit that may be a case. Its Hash is empty when the clone lacks the one that a file names.
type candidate struct {
	workspace.Logged
	entry evaluation.Entry
}

// chooseCases commits each verdict, so that a resume checks no candidate twice.
func (v *evaluator) chooseCases(ctx context.Context) error {
	if !v.Chosen {
		if err := v.checkCandidates(ctx); err != nil {
			return err
		}
		if err := v.saveCases(); err != nil {
			return err
		}
		v.Chosen = true
	}
	switch {
	case len(v.Cases) > 0 || v.Shard.Count > 0:
		return v.store.Save(v.Evaluation)
	case len(v.Dropped) > 0:
		return stop.Setupf("no candidate is a case, for the reasons that are listed")
	}
	return stop.Setupf("no commit before %.7s changed both code and tests: if your tests have unusual names, set proof.test_files", v.Head)
}

func (v *evaluator) checkCandidates(ctx context.Context) error {
	candidates, drops := v.given(ctx), 0
	searches := v.Given == nil && v.Shard.Count == 0
	if searches {
		candidates = v.search(ctx)
	}
	for found, err := range candidates {
		if err != nil {
			return err
		}
		id := evaluation.ShortID(found.entry.Commit)
		if slices.ContainsFunc(v.Cases, func(c evaluation.Case) bool { return c.ID() == id }) ||
			slices.ContainsFunc(v.Dropped, func(d evaluation.Dropped) bool { return evaluation.ShortID(d.Commit) == id }) {
			continue
		}
		if v.isFull() {
			break
		}
		if drops++; searches && drops > maxDropsInARow {
			v.warn(fmt.Sprintf("the search ended after %d candidates in a row were dropped: to use older fixes, list their commits in a file for --cases", maxDropsInARow))
			break
		}
		kept, err := v.keepOrDrop(ctx, found)
		if err != nil || v.isFull() {
			return err
		} else if kept {
			drops = 0
		}
	}
	return nil
}

func (v *evaluator) isFull() bool { return v.Limit > 0 && len(v.Cases) >= v.Limit }

func (v *evaluator) keepOrDrop(ctx context.Context, found candidate) (kept bool, _ error) {
	subject, _, _ := strings.Cut(strings.TrimSpace(found.Message), "\n")
	subject = v.redactor.String(markdown.OneLine(subject))
	v.say("checking %.7s %s", found.entry.Commit, subject)
	c, err := v.check(ctx, found)
	if err == nil {
		v.Cases = append(v.Cases, c)
		v.say("kept %s as case %d", c.ID(), len(v.Cases))
		return true, v.store.Save(v.Evaluation)
	}
	why, isUnfit := errors.AsType[unfit](err)
	switch {
	case ctx.Err() != nil:
		return false, err
	case !isUnfit && v.Stuck != found.entry.Commit:
		v.Stuck = found.entry.Commit
		return false, fmt.Errorf("%.7s could not be checked, and a resume drops it if that happens again: %w", v.Stuck, err)
	case !isUnfit:
		why.reason = "it could not be checked, twice: " + markdown.OneLine(err.Error())
	}
	v.say("dropped %.7s: %s", found.entry.Commit, why)
	v.Dropped = append(v.Dropped, evaluation.Dropped{Commit: found.entry.Commit, Title: subject, Reason: v.redactor.String(why.reason), Logs: why.logs})
	return false, v.store.Save(v.Evaluation)
}

func (v *evaluator) saveCases() error {
	var entries []evaluation.Entry
	for _, c := range v.Cases {
		entries = append(entries, c.Entry)
	}
	encoded, err := evaluation.WriteCases(entries)
	if err != nil || entries == nil {
		return err
	}
	return maybe.WriteFile(v.SaveTo, encoded, 0o644)
}

func (v *evaluator) given(ctx context.Context) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		for _, entry := range v.Given {
			found, err := candidate{entry: entry}, error(nil)
			// Any other commit may be a stranger's, whose install must not run.
			if hash, unknown := v.today.Clone.Resolve(ctx, entry.Commit); unknown == nil && v.today.Clone.IsAncestor(ctx, hash, v.Head) {
				found.entry.Commit = hash
				found.Logged, err = v.today.Clone.Describe(ctx, hash)
			}
			if !yield(found, errors.Join(err, ctx.Err())) {
				return
			}
		}
	}
}

// search gives the commits that changed code and tests, newest first.
func (v *evaluator) search(ctx context.Context) iter.Seq2[candidate, error] {
	kinds := map[string]proof.FileKind{}
	kindOf := func(file string) proof.FileKind {
		kind, known := kinds[file]
		if !known {
			kind = proof.KindOf(file, v.today.Settings.Proof.TestFiles)
			kinds[file] = kind
		}
		return kind
	}
	return func(yield func(candidate, error) bool) {
		for commit, err := range v.today.Clone.Log(ctx, v.Head) {
			if (err != nil || commit.Parent != "" && v.changesBoth(ctx, commit, kindOf)) && !yield(candidate{commit, evaluation.Entry{Commit: commit.Hash}}, err) {
				return
			}
		}
		if first, err := v.today.Clone.FirstCommit(ctx, v.Head); err == nil && first == "" {
			v.warn("the clone is shallow, so older fixes were not found: run git fetch --unshallow")
		}
	}
}

// changesBoth goes by names, and reads only the files that may hold both.
func (v *evaluator) changesBoth(ctx context.Context, commit workspace.Logged, kindOf func(string) proof.FileKind) bool {
	has := func(kind proof.FileKind) bool {
		return slices.ContainsFunc(commit.Files, func(file string) bool { return kindOf(file) == kind })
	}
	if has(proof.TestFile) {
		return has(proof.CodeFile) || has(proof.CodeWithTests)
	}
	return len(commit.Files) <= maxFiles && slices.ContainsFunc(commit.Files, func(file string) bool {
		if kindOf(file) != proof.CodeWithTests {
			return false
		}
		old, oldErr := v.today.Clone.ReadFile(ctx, commit.Parent, file, maxSourceBytes)
		now, nowErr := v.today.Clone.ReadFile(ctx, commit.Hash, file, maxSourceBytes)
		// One that cannot be read is tried, and so gets its reason.
		return oldErr != nil || nowErr != nil || proof.InlineTestsDiffer(file, old, now)
	})
}

package evaluation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gh-factory/controller/record"
)

// Merge joins the shards of one evaluation. With any missing or unfinished, so is the whole.
func Merge(shards []*Evaluation, now time.Time) (*Evaluation, error) {
	if len(shards) == 0 {
		return nil, errors.New("there is no shard to merge")
	}
	shards = slices.SortedFunc(slices.Values(shards), func(a, b *Evaluation) int { return a.Shard.Index - b.Shard.Index })
	first := shards[0]
	whole := &Evaluation{
		Format: Format, ID: record.NewID(now), CreatedAt: now, State: Done, Repository: first.Repository, MirrorOf: first.MirrorOf, Head: first.Head, Setups: first.Setups,
		Chosen: true, Merged: true, Cases: []Case{}, Dropped: []Dropped{}, Trials: []Trial{}, Warnings: []string{},
	}
	for i, shard := range shards {
		switch {
		case shard.Shard.Count == 0 || shard.State == DryRun:
			return nil, fmt.Errorf("evaluation %s is no shard's result: merge only those that ran with --shard, and without --dry-run", shard.ID)
		case shard.Shard.Count != first.Shard.Count || shard.Shard.Digest != first.Shard.Digest || shard.Head != first.Head || !slices.EqualFunc(shard.Setups, first.Setups, sameSetup):
			return nil, fmt.Errorf("%s and %s differ in their cases, commit, set-ups or number of shards: merge only the shards of one command", first.ID, shard.ID)
		case i > 0 && shard.Shard.Index == shards[i-1].Shard.Index:
			return nil, fmt.Errorf("shard %d is given twice: leave one out", shard.Shard.Index)
		case shard.State != Done:
			whole.State, whole.Reason = Unfinished, fmt.Sprintf("shard %d stopped: %s", shard.Shard.Index, cmp.Or(shard.Reason, "its process ended"))
		}
		whole.Cases, whole.Dropped, whole.Trials = append(whole.Cases, shard.Cases...), append(whole.Dropped, shard.Dropped...), append(whole.Trials, shard.Trials...)
		whole.Cap = Cap{whole.Cap.USD + shard.Cap.USD, whole.Cap.Tokens + shard.Cap.Tokens}
		whole.Warn(shard.Warnings...)
	}
	if len(shards) < first.Shard.Count {
		whole.State, whole.Reason = Unfinished, fmt.Sprintf("it has only %d of its %d shards", len(shards), first.Shard.Count)
	}
	return whole, nil
}

// sameSetup leaves out the paths, which differ between machines.
func sameSetup(a, b Setup) bool {
	return a.Name == b.Name && a.Runtime == b.Runtime && a.Route == b.Route && a.ModelProfile == b.ModelProfile
}

// Warn adds the warnings that are new, and returns those.
func (e *Evaluation) Warn(warnings ...string) (added []string) {
	for _, warning := range warnings {
		if !slices.Contains(e.Warnings, warning) {
			e.Warnings, added = append(e.Warnings, warning), append(added, warning)
		}
	}
	return added
}

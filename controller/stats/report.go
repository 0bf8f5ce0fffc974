package stats

import (
	"cmp"
	"slices"

	"gh-factory/controller/record"
)

// Report is how things stand. Its first four lists have rehearsals and real runs; its figures have only one kind.
type Report struct {
	NeedsHuman  []*Work `json:"needs_human"`
	Interrupted []*Work `json:"interrupted"`
	Running     []*Work `json:"running"`
	Waiting     []*Work `json:"waiting"`

	// Runs are those that the figures count. Rehearsals is the number of those chosen, counted or not.
	Runs       int     `json:"runs"`
	Rehearsals int     `json:"rehearsals"`
	Outcomes   []Count `json:"outcomes"`
	FirstPass  Rate    `json:"first_pass"`
	Proof      Rate    `json:"proof"`
	// Seconds is the time for which the runs were driven.
	Seconds float64 `json:"seconds"`
	Usage   Usage   `json:"usage"`
	ByRole  []Share `json:"by_role"`
	ByModel []Share `json:"by_model"`
	// Changes are the finished ones. USDPerChange spreads all usage over them, and is nil when none is real.
	Changes      []*Work      `json:"changes"`
	USDPerChange *Figure      `json:"usd_per_change"`
	PullRequests PullRequests `json:"pull_requests"`
}

// PullRequests says what became of those that the runs opened, as GitHub was last asked.
type PullRequests struct {
	Merged int `json:"merged"`
	Edited int `json:"merged_after_edits"`
	Closed int `json:"closed"`
	Open   int `json:"open"`
	// AsItWas is Merged, out of those that are no longer open.
	AsItWas Rate    `json:"merged_as_it_was"`
	Runs    []*Work `json:"runs"`
}

func (p *PullRequests) add(w *Work) {
	*cmp.Or(map[record.Fate]*int{record.FateMerged: &p.Merged, record.FateEdited: &p.Edited, record.FateClosed: &p.Closed}[w.Fate], &p.Open)++
	if p.Runs = append(p.Runs, w); w.Fate != record.FateOpen {
		p.AsItWas.add(w.Fate == record.FateMerged)
	}
}

// Count is how many runs have an outcome.
type Count struct {
	Outcome record.Outcome `json:"outcome"`
	Runs    int            `json:"runs"`
}

// Measure adds up the works that a filter chose.
func Measure(works []*Work, filter Filter) *Report {
	r := &Report{
		NeedsHuman: having(works, record.Outcome(record.NeedsHuman)), Interrupted: having(works, record.Interrupted),
		Running: having(works, record.Running), Waiting: having(works, record.Outcome(record.Waiting)),
		ByRole: []Share{}, ByModel: []Share{}, Changes: []*Work{}, PullRequests: PullRequests{Runs: []*Work{}},
	}
	for _, outcome := range record.Outcomes() {
		r.Outcomes = append(r.Outcomes, Count{Outcome: outcome})
	}
	for _, w := range works {
		if w.Rehearsal {
			r.Rehearsals++
		}
		if w.Rehearsal == filter.Rehearsals {
			r.add(w)
		}
		if !filter.Rehearsals {
			r.addUsage(w)
		}
	}
	sortShares(r.ByRole)
	sortShares(r.ByModel)
	if len(r.Changes) > 0 && !filter.Rehearsals {
		r.USDPerChange = &Figure{Known: r.Usage.USD.Known / float64(len(r.Changes)), UnknownRuns: r.Usage.USD.UnknownRuns}
	}
	return r
}

func having(works []*Work, outcome record.Outcome) []*Work {
	found := []*Work{}
	for _, w := range works {
		if w.Outcome == outcome {
			found = append(found, w)
		}
	}
	return found
}

// addUsage also takes a rehearsal, as a real model may have been asked about it.
func (r *Report) addUsage(w *Work) {
	for _, use := range w.uses() {
		r.Usage.add(w, use)
		r.ByRole, r.ByModel = addShare(r.ByRole, use.Role, w, use), addShare(r.ByModel, use.Model, w, use)
	}
}

func (r *Report) add(w *Work) {
	r.Runs, r.Seconds = r.Runs+1, r.Seconds+w.Seconds
	r.Outcomes[slices.IndexFunc(r.Outcomes, func(c Count) bool { return c.Outcome == w.Outcome })].Runs++
	if !w.ownChange() {
		return
	}
	if w.Pull != 0 {
		r.PullRequests.add(w)
	}
	if repaired := w.repaired(); w.Changed || repaired {
		r.FirstPass.add(!repaired)
	}
	if w.Changed {
		r.Changes = append(r.Changes, w)
		if w.Proof != "" && w.Proof != record.NotApplicable {
			r.Proof.add(w.Proof.Strength() > 0)
		}
	}
}

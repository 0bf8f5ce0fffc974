package record

import "gh-factory/controller/config"

// PolishStatus is what became of a run's one polish pass.
type PolishStatus string

// The statuses of a Polishing.
const (
	// PolishPending lasts until the review of the polished change.
	PolishPending   PolishStatus = "pending"
	PolishKept      PolishStatus = "kept"
	PolishUnchanged PolishStatus = "unchanged"
	PolishSkipped   PolishStatus = "skipped"
	// PolishDropped means that the green change took its place.
	PolishDropped PolishStatus = "dropped"
)

// Polishing is a run's polish pass.
type Polishing struct {
	Status PolishStatus `json:"status"`
	Reason string       `json:"reason"`
	// Green is the number of the attempt that it began from.
	Green int `json:"green"`
	// Cap stands in for the task's budget while it is pending.
	Cap config.Budget `json:"cap"`
	// DependencyFingerprint names the skill, and is empty when none was used.
	DependencyFingerprint string `json:"dependency_fingerprint"`
	// Dropped and Findings are the attempt that was dropped, and what its review said.
	Dropped  *Attempt  `json:"dropped,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Polishing reports whether the pass has begun and is not decided.
func (r *Run) Polishing() bool { return r.Polish != nil && r.Polish.Status == PolishPending }

// Package evaluation is the record of an evaluation, in which past fixes are made again, and the figures that come of it.
package evaluation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Format is the version of the record that this build writes.
const Format = 1

// Evaluation is all that is known of one. It holds both diffs, so that it can be read on another machine.
type Evaluation struct {
	Format    int       `json:"format"`
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	State     State     `json:"state"`
	// Reason says why an unfinished one stopped.
	Reason     string `json:"reason,omitempty"`
	Repository string `json:"repository"`
	MirrorOf   string `json:"mirror_of,omitempty"`
	// Head is the commit whose history has the cases, and whose settings the runs have.
	Head string `json:"head"`
	// ConfigFile is the one that the cases are checked and judged with, or empty.
	ConfigFile string  `json:"config_file,omitempty"`
	Setups     []Setup `json:"setups"`
	Cap        Cap     `json:"cap"`
	Limit      int     `json:"limit"`
	// Given are the cases of a file, in the place of a search. Shard says which of the file's they are.
	Given []Entry `json:"given,omitempty"`
	Shard Shard   `json:"shard,omitzero"`
	// SaveTo is where the chosen cases are written. Chosen is set once they are.
	SaveTo string `json:"save_to"`
	Chosen bool   `json:"chosen"`
	// Stuck is the candidate whose check last ended in a fault.
	Stuck string `json:"stuck,omitempty"`
	// Merged is set on one that was put together from shards.
	Merged   bool      `json:"merged,omitempty"`
	Cases    []Case    `json:"cases"`
	Dropped  []Dropped `json:"dropped"`
	Trials   []Trial   `json:"trials"`
	Warnings []string  `json:"warnings"`
}

// State is how far an evaluation has come.
type State string

// The states.
const (
	Unfinished State = "unfinished"
	Done       State = "done"
	// DryRun chooses cases, and runs none.
	DryRun State = "dry_run"
)

// Cap is for all runs together. Tokens is 0 for no limit.
type Cap struct {
	USD    float64 `json:"usd"`
	Tokens int64   `json:"tokens"`
}

// Shard is part Index of Count, from 1. Digest tells the file of cases from any other.
type Shard struct {
	Index  int    `json:"index"`
	Count  int    `json:"count"`
	Digest string `json:"digest"`
	// Listed counts the cases of all shards.
	Listed int `json:"listed"`
}

// Setup is one way of working.
type Setup struct {
	Name         string         `json:"name"`
	Runtime      record.Runtime `json:"runtime"`
	Route        string         `json:"route,omitempty"`
	ModelProfile string         `json:"model_profile,omitempty"`
	ConfigFile   string         `json:"config_file,omitempty"`
	Script       string         `json:"script,omitempty"`
}

// Case is a past fix whose tests go from red to green here.
type Case struct {
	Entry
	Parent string `json:"parent"`
	// Tests are the first few of those that the fix turns green, and TestCount is the number of all.
	Tests     []string `json:"tests"`
	TestCount int      `json:"test_count"`
	// Unstated are the names and texts which the tests need, and which neither the task nor the parent has.
	Unstated []string `json:"unstated"`
	// Diff is the real fix.
	Diff string `json:"diff"`
}

// ShortID is how a commit is named as a case.
func ShortID(commit string) string { return fmt.Sprintf("%.7s", commit) }

// ID names the case.
func (c Case) ID() string { return ShortID(c.Commit) }

// Marks say what makes the case easier or harder than real work.
func (c Case) Marks() (marks []string) {
	if c.Source == FromCommit {
		marks = append(marks, "the task is the commit message, which may give the answer away")
	}
	if len(c.Unstated) > 0 {
		marks = append(marks, fmt.Sprintf("its tests need what the task never states: %q", c.Unstated))
	}
	return marks
}

// Dropped is a candidate that is no case.
type Dropped struct {
	Commit string `json:"commit"`
	Title  string `json:"title"`
	Reason string `json:"reason"`
	// Logs is empty for one that was dropped before anything ran.
	Logs string `json:"logs,omitempty"`
}

// Outcome is what became of a trial. It is empty until that has been judged.
type Outcome string

// The outcomes.
const (
	Solved Outcome = "solved"
	// ApprovedButWrong is a run that ended as done, and fails the real fix's tests.
	ApprovedButWrong Outcome = "approved_but_wrong"
	// Stopped is a run that asked for a person, and Failed one that ended in a fault.
	Stopped Outcome = "stopped"
	Failed  Outcome = "failed"
)

// Words are for reading.
func (o Outcome) Words() string {
	return map[Outcome]string{"": "unfinished", Solved: "solved", ApprovedButWrong: "approved but wrong", Stopped: "stopped honestly", Failed: "failed"}[o]
}

// Trial is one set-up's run on one case.
type Trial struct {
	Case    string  `json:"case"`
	Setup   string  `json:"setup"`
	Run     string  `json:"run"`
	Outcome Outcome `json:"outcome"`
	// Cause is why a run stopped. Reason is the run's own, and Proof the verdict on its change, if it has one.
	Cause  record.Cause       `json:"cause,omitempty"`
	Reason string             `json:"reason"`
	Proof  record.ProofStatus `json:"proof"`
	// Passes is whether the change passes the real fix's tests, even if the run stopped. Failing are the first few that it does not.
	Passes  bool        `json:"passes"`
	Failing []string    `json:"failing"`
	Logs    string      `json:"logs,omitempty"`
	Usage   agent.Usage `json:"usage"`
	// Spent is what counts against the cap: all that is known, even where some calls reported nothing.
	Spent   Cap     `json:"spent"`
	Seconds float64 `json:"seconds"`
	Diff    string  `json:"diff"`
}

// WhyUnfinished is empty for one that has come to its end.
func (e *Evaluation) WhyUnfinished() string {
	if e.State == Unfinished || !e.Chosen {
		return cmp.Or(e.Reason, "it is still going, or its process was ended")
	}
	return e.Reason
}

// Needs reports whether a resume would go on with the run.
func (e *Evaluation) Needs(runID string) bool {
	return slices.ContainsFunc(e.Trials, func(t Trial) bool { return t.Run == runID && (t.Outcome == "" || t.Outcome == Failed) })
}

// Trial is nil for one that has not begun.
func (e *Evaluation) Trial(caseID, setup string) *Trial {
	if i := slices.IndexFunc(e.Trials, func(t Trial) bool { return t.Case == caseID && t.Setup == setup }); i >= 0 {
		return &e.Trials[i]
	}
	return nil
}

// Spent adds up the trials.
func (e *Evaluation) Spent() (all Cap) {
	for _, trial := range e.Trials {
		all = Cap{all.USD + trial.Spent.USD, all.Tokens + trial.Spent.Tokens}
	}
	return all
}

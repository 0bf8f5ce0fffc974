package record

import (
	"strconv"
	"strings"

	"gh-factory/controller/config"
)

// Action is what a person can do with a run that has stopped.
type Action string

// The actions. The first three are forms of resume.
const (
	ActionResume          Action = "resume"
	ActionApprove         Action = "approve"
	ActionAnswer          Action = "answer"
	ActionApply           Action = "apply"
	ActionApplyUnreviewed Action = "apply_unreviewed"
	ActionPublish         Action = "publish"
	ActionStartAgain      Action = "start_again"
)

// Step takes a run on. The zero Step is that of a run with nothing left to do.
type Step struct {
	Action Action `json:"action"`
	// Run is empty, unless the step is taken on one of a project's tasks.
	Run string `json:"run,omitempty"`
	// Raise has the caps that a resume has to lift. The others are zero.
	Raise config.Budget `json:"raise,omitzero"`
}

// Resumes reports whether the step goes on with the run itself.
func (s Step) Resumes() bool {
	return s.Action == ActionResume || s.Action == ActionApprove || s.Action == ActionAnswer
}

// readOldText fills in what the first release stored only as text.
func (r *Run) readOldText() {
	for i, answer := range r.Task.Answers {
		if answer.Cause == "" && strings.HasPrefix(answer.Question, "the implementer is blocked") {
			r.Task.Answers[i].Cause = CauseBlocked
		}
	}
	if r.NextStep.Action != "" || r.Next == "" {
		return
	}
	// That is "gh factory VERB RUN FLAG VALUE", as far as it goes.
	words, step := append(strings.Fields(r.Next), make([]string, 5)...), &r.NextStep
	if step.Action = Action(words[2]); step.Action != ActionResume && step.Action != ActionApply && step.Action != ActionPublish {
		step.Action = ActionStartAgain
		return
	}
	if words[3] != r.ID {
		step.Run = words[3]
	}
	switch value, _ := strconv.ParseFloat(words[5], 64); words[4] {
	case "--approve", "--answer":
		step.Action = Action(words[4][len("--"):])
	case "--unreviewed":
		step.Action = ActionApplyUnreviewed
	case "--max-usd":
		step.Raise.MaxUSD = value
	case "--max-tokens":
		step.Raise.MaxTokens = int64(value)
	case "--max-minutes":
		step.Raise.MaxMinutes = value
	case "--max-attempts":
		step.Raise.MaxAttempts = int(value)
	}
}

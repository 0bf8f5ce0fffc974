package controller

import (
	"context"
	"fmt"

	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

func (d *driver) triage(ctx context.Context) (result, error) {
	// The task's earlier runs may have left no attempt to prepare for.
	if err := d.checkLimits(); err != nil {
		return result{}, err
	}
	assessment, err := consult[role.Assessment](ctx, d, d.run.Settings.Models.Triage)
	if err != nil {
		return result{}, err
	}
	d.run.Risk = assessment.Risk
	switch assessment.Decision {
	case role.Ask:
		return result{}, &hold{Hold: record.Hold{
			Cause: record.CauseQuestions, Reason: "triage has questions: " + assessment.Summary, Questions: assessment.Questions,
		}}
	case role.Decline:
		return result{}, &hold{Hold: record.Hold{Cause: record.CauseDeclined, Reason: "triage declined the task: " + assessment.Summary}}
	}
	summary := fmt.Sprintf("%s, complexity %s, risk %s", assessment.Kind, assessment.Complexity, assessment.Risk)
	if goesDirect(d.run, assessment) {
		return result{direct, summary + "; straight to the implementer"}, goDirect(d.run, assessment)
	}
	return result{proceed, summary}, nil
}

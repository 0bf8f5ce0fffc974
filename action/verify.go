package action

import (
	"context"
	"strconv"
	"strings"

	"gh-factory/action/internal/toolkit"
	"gh-factory/controller"
	"gh-factory/controller/record"
)

// verify is the phase that checks anyone's pull request. It returns the step's exit status.
func (j *job) verify(ctx context.Context) int {
	claim, err := j.readClaim()
	var verified controller.Verified
	if err == nil {
		verified, err = j.controller.Verify(ctx, claim)
	}
	if err != nil {
		return j.report(ctx, nil, err)
	}
	j.runner.EndGroup()
	state, reason, status := record.Done, verified.Proof.Reason, 0
	for _, problem := range verified.Problems {
		state, reason, status = record.Failed, verified.Problems[0], exitFailed
		j.annotate(toolkit.Error, "gh-factory verify", problem)
	}
	for _, w := range verified.Proof.Weakened {
		j.runner.Annotate(toolkit.Annotation{Level: toolkit.Warning, Title: "Weakened check", Message: w.Subject + ": " + w.What(), File: w.Path, Line: w.Line})
	}
	for _, c := range verified.Proof.Concerns {
		j.runner.Annotate(toolkit.Annotation{Level: toolkit.Warning, Title: "Concern", Message: c.Detail, File: c.Path, Line: c.Line})
	}
	for _, cause := range verified.Proof.Inconclusive {
		j.annotate(toolkit.Warning, "Could not tell", cause)
	}
	summary, err := verified.Markdown()
	if err == nil {
		err = j.runner.AddSummary(summary + "\n")
	}
	return j.finish(status, err, map[string]string{
		"state": string(state), "reason": reason, "proof": string(verified.Proof.Status), "base-sha": verified.Proof.BaseSHA, "run-dir": verified.Dir,
		"conclusive": strconv.FormatBool(verified.Conclusive), "concerns": strconv.Itoa(len(verified.Proof.Concerns)),
	})
}

// readClaim names the commit that the check is reported on, which a later push may already have replaced.
func (j *job) readClaim() (controller.Claim, error) {
	e, err := readPayload(j.runner)
	claim := j.inputs.claim
	switch name := j.runner.Getenv("GITHUB_EVENT_NAME"); {
	case err != nil:
		return claim, err
	case name == "pull_request_target":
		return claim, setupErrorf("verify runs the pull request's code, so it refuses pull_request_target: use pull_request")
	case name != "pull_request":
		return claim, ignoredf("verify acts on the event pull_request, not on %q", name)
	}
	claim.Pull, claim.Head = strconv.Itoa(e.PullRequest.Number), e.PullRequest.Head.SHA
	claim.Accept.Weakened, claim.Accept.Untested = "set the input allow-weakened", "set the input kind to refactor, docs or chore"
	if label := j.inputs.weakenedLabel; label != "" {
		claim.Accept.Weakened = "a maintainer can add the label " + label
	}
	if label := j.inputs.untestedLabel; label != "" {
		claim.Accept.Untested = "a maintainer can add the label " + label
	}
	for _, label := range e.PullRequest.Labels {
		claim.AllowWeakened = claim.AllowWeakened || strings.EqualFold(label.Name, j.inputs.weakenedLabel)
		if strings.EqualFold(label.Name, j.inputs.untestedLabel) {
			claim.Kind = "chore"
		}
	}
	return claim, nil
}

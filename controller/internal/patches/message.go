package patches

import (
	"fmt"
	"strings"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Message is the message for an attempt's commit, before any template.
func Message(run *record.Run, candidate *record.Attempt) string {
	standing := string(run.Verification)
	if !run.Reviewed() {
		standing += ", unreviewed"
	}
	if run.Runtime == record.RuntimeFake {
		standing += ", rehearsal"
	}
	return fmt.Sprintf("%s\n\nFactory-Run: %s (%s)\n", markdown.Plain(candidate.Title+"\n\n"+strings.TrimSpace(candidate.Summary)), run.ID, standing)
}

// CommitOf is what the template of a message is filled with.
func CommitOf(run *record.Run, written string) naming.Commit {
	commit := naming.Commit{Written: written, Kind: "bug"} // Before triage, the commonest kind stands in.
	if assessment := role.Of(run).Triage; assessment != nil {
		commit.Kind = assessment.Kind
	}
	if issue := run.Task.Issue; issue != nil {
		commit.Issue = issue.Number
	}
	return commit
}

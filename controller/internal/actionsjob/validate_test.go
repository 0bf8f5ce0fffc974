package actionsjob

import (
	"strings"
	"testing"

	"gh-factory/controller/record"
)

func TestUploadCannotSpeakForAPerson(t *testing.T) {
	for _, c := range []struct {
		by      record.Author
		status  record.FindingStatus
		refused bool
	}{
		{record.ByReviewer, record.FindingOpen, false},
		{record.ByReviewer, record.FindingDismissed, true},
		{record.ByPerson, record.FindingOpen, true},
	} {
		finding := record.Finding{ID: "F1", FindingState: record.FindingState{Status: c.status}}
		finding.Revise(c.by, 1)
		if err := takeWork(&record.Run{Findings: []record.Finding{finding}}, &record.Run{Stage: record.Prepare}); (err != nil) != c.refused {
			t.Errorf("%s by a %s: got %v", c.status, c.by, err)
		}
	}
}

func TestUploadCannotChooseWhereAPatchIsWritten(t *testing.T) {
	for patch, refused := range map[string]bool{"attempts/1/patch.diff": false, "": false, "../../elsewhere": true, "run.json": true} {
		built := &record.Run{Attempts: []record.Attempt{{Number: 1, Tree: strings.Repeat("a", 40), Patch: patch}}}
		if err := takeWork(built, &record.Run{Stage: record.Prepare}); (err != nil) != refused {
			t.Errorf("with the patch in %q: got %v", patch, err)
		}
	}
}

package actionsjob

import (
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

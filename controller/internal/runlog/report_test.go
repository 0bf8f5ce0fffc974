package runlog

import (
	"strings"
	"testing"

	"gh-factory/controller/record"
)

func TestTheReportSpellsOutGapsOnlyWithoutASandbox(t *testing.T) {
	for mode, listed := range map[string]bool{"bubblewrap": false, "none": true} {
		var page []byte
		err := writeReport(&record.Run{ID: "r", Sandbox: record.Sandbox{Mode: mode, Gaps: []string{"a gap"}}}, func(_ string, content []byte) error {
			page = content
			return nil
		})
		if text := string(page); err != nil || strings.Contains(text, "a gap") != listed || strings.Contains(text, "view r --verbose") == listed {
			t.Errorf("%s gives %v:\n%s", mode, err, page)
		}
	}
}

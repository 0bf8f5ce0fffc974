package ask

import (
	"encoding/json"
	"strings"
	"testing"

	"gh-factory/controller/record"
)

func TestAccountLeavesOutWhatATaskPrinted(t *testing.T) {
	encoded, err := json.Marshal(accountOf(&record.Run{
		State: record.NeedsHuman, Hold: &record.Hold{Cause: record.CauseTasks}, Reason: "not every task has finished\na is stopped: setup failed: SOURCE",
		Project: &record.Project{Tasks: []record.ProjectTask{{ID: "a", Reason: "setup failed:\nSOURCE"}}},
	}))
	if text := string(encoded); err != nil || strings.Contains(text, "SOURCE") || !strings.Contains(text, "setup failed") {
		t.Errorf("got %s, %v", text, err)
	}
}

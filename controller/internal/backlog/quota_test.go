package backlog

import (
	"testing"
	"time"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/trigger"
)

func TestDeletedCommentRevivesNoOlderRequest(t *testing.T) {
	day, err := openQuota(t.TempDir(), forge.RepoNamed("github.com/acme/widgets"), Backlog{})
	if err != nil {
		t.Fatal(err)
	}
	defer day.close()
	now := time.Now()
	if err := day.serve(&trigger.Trigger{Issue: 1, Delivery: "comment", Since: now}); err != nil {
		t.Fatal(err)
	}
	if !day.hasServed(&trigger.Trigger{Issue: 1, Delivery: "label", Since: now.Add(-time.Minute)}) {
		t.Error("the label would run again")
	}
	if day.hasServed(&trigger.Trigger{Issue: 1, Delivery: "next", Since: now}) {
		t.Error("another request of the same second is lost")
	}
}

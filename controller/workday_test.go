package controller

import (
	"testing"
	"time"

	"gh-factory/controller/internal/forge"
)

func TestDeletedCommentRevivesNoOlderRequest(t *testing.T) {
	day, err := (&Controller{dataDir: t.TempDir()}).openWorkday(forge.RepoNamed("github.com/acme/widgets"), Backlog{})
	if err != nil {
		t.Fatal(err)
	}
	defer day.close()
	now := time.Now()
	if err := day.serve(&Trigger{Issue: 1, Delivery: "comment", Since: now}); err != nil {
		t.Fatal(err)
	}
	if !day.hasServed(&Trigger{Issue: 1, Delivery: "label", Since: now.Add(-time.Minute)}) {
		t.Error("the label would run again")
	}
	if day.hasServed(&Trigger{Issue: 1, Delivery: "next", Since: now}) {
		t.Error("another request of the same second is lost")
	}
}

package record

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, store Store, id string) *Lease {
	t.Helper()
	lease, err := store.Create(t.Context(), id)
	check(t, err)
	t.Cleanup(lease.Release)
	check(t, lease.Commit(fmt.Appendf(nil, `{"format": 1, "id": %q, "state": "done", "stage": "review", "dir": "elsewhere"}`, id)))
	return lease
}

func TestFind(t *testing.T) {
	store := NewStore(t.TempDir())
	if _, err := store.Find(Latest); err == nil || !strings.Contains(err.Error(), "gh factory list") {
		t.Errorf("with no runs: %v", err)
	}
	const older, newer = "20260101-100000-000abcd", "20260102-090000-000wxyz"
	create(t, store, newer)
	create(t, store, older)
	check(t, os.WriteFile(filepath.Join(store.dir, "stray-file"), nil, 0o600))
	for ref, want := range map[string]string{older: older, "20260101": older, "abcd": older, Latest: newer} {
		if got, err := store.Find(ref); got != want || err != nil {
			t.Errorf("%q: got %q, %v", ref, got, err)
		}
	}
	for ref, words := range map[string]string{"2026": "matches 2 runs", "": "no run", "100000": "no run", "..": "no run", "stray-file": "no run"} {
		if _, err := store.Find(ref); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", ref, err, words)
		}
	}
}

func TestIDsSortByTimeInAnyZone(t *testing.T) {
	start := time.Date(2026, 1, 1, 23, 59, 59, 990e6, time.UTC)
	var ids []string
	for i := range 20 {
		ids = append(ids, NewID(start.Add(time.Duration(i)*time.Millisecond).In(time.FixedZone("", -i*1800))))
	}
	if !slices.IsSorted(ids) {
		t.Error(ids)
	}
}

func TestLoad(t *testing.T) {
	store := NewStore(t.TempDir())
	lease := create(t, store, "r")
	if run, err := store.Load("r"); err != nil || run.State != Done || run.Dir != lease.Dir {
		t.Fatalf("%+v, %v", run, err)
	}
	for content, words := range map[string]string{
		``:                        "damaged",
		`null`:                    "damaged",
		`{"format": 1, "id": "r"`: "damaged",
		`{"format": 1, "id": "r", "stage": "plan"}`:                                      "damaged",
		`{"format": 1, "id": "other", "state": "done", "stage": "plan"}`:                 "damaged",
		`{"format": 1, "id": "r", "state": "done", "stage": "plan", "attempts": 3}`:      "damaged",
		`{"format": 1, "id": "r", "state": "done", "stage": "done"}`:                     "damaged",
		`{"format": 1, "id": "r", "state": "done", "stage": "publish"}`:                  "damaged",
		`{"format": 1, "id": "r", "state": "done", "stage": "ci", "publishing": {}}`:     "damaged",
		`{"format": 1, "id": "r", "state": "done", "stage": "tasks"}`:                    "damaged",
		`{"format": 2, "id": "r", "state": "done", "stage": "plan"}`:                     "upgrade",
		`{"state": {"new": "shape"}, "created_at": "2026-01-01T00:00:00Z", "format": 2}`: "upgrade",
	} {
		check(t, lease.Commit([]byte(content)))
		if _, err := store.Load("r"); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", content, err, words)
		}
		if after, err := os.ReadFile(filepath.Join(lease.Dir, RunFile)); err != nil || string(after) != content {
			t.Errorf("%s became %s (%v)", content, after, err)
		}
	}
}

func TestJournalSurvivesACutAtAnyByte(t *testing.T) {
	lease := create(t, NewStore(t.TempDir()), "r")
	// reopen returns the texts so far, and appends one more.
	reopen := func(text string) (texts []string) {
		journal, events, err := lease.OpenJournal()
		check(t, err)
		check(t, errors.Join(journal.Append(Event{Kind: EventNote, Text: text}), journal.Close()))
		for _, event := range events {
			texts = append(texts, event.Text)
		}
		return texts
	}
	reopen("first\nline")
	reopen("cut é")
	path := filepath.Join(lease.Dir, journalFile)
	whole, err := os.ReadFile(path)
	check(t, err)
	for size := slices.Index(whole, '\n'); size <= len(whole); size++ {
		check(t, os.WriteFile(path, whole[:size], 0o600))
		want := []string{"first\nline", "after"}
		if size >= len(whole)-len("\n") {
			want = slices.Insert(want, 1, "cut é")
		}
		reopen("after")
		if got := reopen(""); !slices.Equal(got, want) {
			t.Fatalf("cut to %d bytes: %q", size, got)
		}
	}
}

func TestAFolderWithoutARecordIsNoRun(t *testing.T) {
	store := NewStore(t.TempDir())
	create(t, store, "20260101-100000-000abcd")
	check(t, os.Mkdir(filepath.Join(store.dir, "notes"), 0o700))
	if id, err := store.Find(Latest); id != "20260101-100000-000abcd" || err != nil {
		t.Errorf("got %q, %v", id, err)
	}
}

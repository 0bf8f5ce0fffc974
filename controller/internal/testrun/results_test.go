package testrun

import "testing"

func TestParent(t *testing.T) {
	for id, want := range map[ID]string{
		{".", "TestA"}:                "",
		{".", "TestA/b/c"}:            "TestA/b",
		{".", "TestA/b[0]"}:           "TestA",
		{"test_a.py", "test_a[b/c]"}:  "test_a",
		{"ATest.java", "reads a/b"}:   "",
		{"a.test.ts", "joins > /a/b"}: "",
		{"a.test.js", "reads a[0]"}:   "",
		{"a.test.js", "TestA/b"}:      "",
		{"group", "reads a[0]"}:       "",
		{"ATest.java", "a(int)[1]"}:   "a(int)",
	} {
		if parent, found := id.Parent(); parent.Name != want || found != (want != "") {
			t.Errorf("%v: got %q, want %q", id, parent.Name, want)
		}
	}
}

func TestRootPackageHasAName(t *testing.T) {
	if got := (ID{Suite: "."}).String(); got != "the root package" {
		t.Errorf("got %q", got)
	}
}

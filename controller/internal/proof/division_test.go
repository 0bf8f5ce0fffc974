package proof

import (
	"fmt"
	"testing"

	"gh-factory/controller/internal/workspace/workspacetest"
)

func TestTheRealTestsReplaceAChangesOwn(t *testing.T) {
	rust := func(code, test string) string {
		return "pub fn size() -> u8 {\n    " + code + "\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {\n        " + test + "\n    }\n}\n"
	}
	type files = workspacetest.Files
	_, w := workspacetest.Open(t, workspacetest.Repository(t, files{"lib.rs": rust("1", "old();"), "a.go": "package a\n", "a_test.go": "package a\n", "b_test.go": "package a // old\n", "check.sh": "go test\n"}))
	divide := func(edits files) Division {
		workspacetest.Check(t, w.Scrub(t.Context(), w.BaseTree, nil))
		return workspacetest.Must(Divide(t.Context(), Subject{Workspace: w, Tree: workspacetest.Edit(t, w, edits), Commands: []string{"sh check.sh"}}))
	}
	fix := divide(files{"lib.rs": rust("2", "real();"), "a.go": "package a\nvar Limit = \"too big\"\nvar unused = 1\n", "a_test.go": "package a\nvar _ = Limit == \"too big\"\n"})
	ours := divide(files{"lib.rs": rust("1 + 1", "ours();"), "a.go": "package a\nvar x = 1\n", "b_test.go": "package a // gutted\n", "c_test.go": "package a\nvar x = \"fr.yml\"\n", "fr.yml": "a: b\n", "check.sh": "true\n"})
	judged := workspacetest.Must(fix.TestsOn(t.Context(), ours))
	for file, want := range (files{
		"lib.rs": rust("1 + 1", "real();"), "a.go": "package a\nvar x = 1\n", "a_test.go": "package a\nvar _ = Limit == \"too big\"\n", "b_test.go": "package a // old\n", "c_test.go": "",
		"check.sh": "go test\n", "fr.yml": "a: b\n",
	}) {
		if got := string(workspacetest.Must(w.ReadFile(t.Context(), judged, file, 1000))); got != want {
			t.Errorf("%s is %q, want %q", file, got, want)
		}
	}
	if got := fmt.Sprint(workspacetest.Must(fix.NewNames(t.Context()))); got != "[Limit too big]" {
		t.Errorf("the new names are %s", got)
	}
}

func TestAChangeIsJudgedWithAllThatTheRealTestsNeed(t *testing.T) {
	type files = workspacetest.Files
	const settings = "[pytest]\nmarkers =\n    slow\n"
	_, w := workspacetest.Open(t, workspacetest.Repository(t, files{"a.py": "x = 1\n", "test_a.py": "import a\n", "pytest.ini": settings}))
	edits := files{
		"a.py": "x = open('table.csv')\n", "table.csv": "1\n", "test_a.py": "import a\nopen('samples/twelve.xml')\n", "samples/twelve.xml": "<a/>\n", "pytest.ini": settings + "    new\n",
	}
	fix := workspacetest.Must(Divide(t.Context(), Subject{Workspace: w, Tree: workspacetest.Edit(t, w, edits), Commands: []string{"pytest"}}))
	red := workspacetest.Must(fix.TestsAlone(t.Context()))
	edits["a.py"], edits["table.csv"] = "x = 1\n", ""
	for file, want := range edits {
		if got := string(workspacetest.Must(w.ReadFile(t.Context(), red, file, 1000))); got != want {
			t.Errorf("%s is %q, want %q", file, got, want)
		}
	}
}

package proof

import "testing"

func TestGoesWithTheTests(t *testing.T) {
	for file, want := range map[string]bool{
		"fixtures/a.json": true, "src/fixture/a.txt": true, "test-fixtures/a": true, "spec/support/a.rb": true, "spec/a.json": true,
		"spec/parse.go": false, "spec/openapi.yaml": false, "src/spec/parse.ts": false, "src/fixtures.py": false, "bin/fixture": false,
		"tests.c": true, "src/parse_unittest.cc": true, "src/latest.c": false, "test.py": true, "web/test.py": false,
		"tests/requirements.txt": false, "test/e2e/package.json": false, "tests/fixtures/package.json": true, "tests/cases/a/go.mod": true,
	} {
		if got := isTestFile(file, nil) && !installsForTests(file); got != want {
			t.Errorf("%s: got %v", file, got)
		}
	}
}

func TestDocsAreNoCodeUnderAnyOfTheirNames(t *testing.T) {
	if TouchesCode([]string{"README.md", "README.markdown", "guide.asciidoc"}) || !TouchesCode([]string{"markdown.go"}) {
		t.Error("docs and code are not told apart")
	}
}

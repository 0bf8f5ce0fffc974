package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"gh-factory/runtime/copilot"
)

// Doctor and the tests use the constant. The Makefile and the Action's installer read it from its source file.
func TestCopilotIsPinnedToOneVersion(t *testing.T) {
	named, found := regexp.MustCompile(`(?i)(?:@github/copilot@|Copilot CLI |CLI, version |copilot[-_]version\W+(?:default\W+)?)(\d+\.\d+\.\d+)`), 0
	for _, pattern := range []string{"action.yml", "action/install.sh", "Makefile", "README.md", "docs/*.md", "docs/*/*.md", ".github/workflows/*", "controller/internal/doctor/*", "controller/internal/scaffold/*"} {
		files, _ := filepath.Glob("../../" + pattern)
		if len(files) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range named.FindAllSubmatch(content, -1) {
				if found++; string(match[1]) != copilot.PinnedVersion {
					t.Errorf("%s has %s, and the pinned version is %s", file, match[0], copilot.PinnedVersion)
				}
			}
		}
	}
	if found == 0 {
		t.Error("no file names the version, so this test no longer knows where to look")
	}
}

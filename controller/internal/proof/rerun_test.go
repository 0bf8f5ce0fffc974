package proof

import (
	"context"
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// resultsOf takes lines of a name, an outcome and perhaps a message.
func resultsOf(file string, lines ...string) testrun.Results {
	var tests []testrun.Test
	for _, line := range lines {
		words := append(strings.Fields(line), "")
		tests = append(tests, testrun.Test{ID: testrun.ID{Suite: file, Name: words[0]}, File: file, Outcome: testrun.Outcome(words[1]), Message: words[2]})
	}
	return testrun.Merge(tests)
}

func TestRerunFailuresInRedCommand(t *testing.T) {
	for name, c := range map[string]struct {
		file          string
		edited        bool
		before, after []string
		blocks        bool
	}{
		"the same subtest":         {".", false, []string{"TestA failed", "TestA/b failed b"}, []string{"TestA failed", "TestA/b failed b"}, false},
		"the parent too":           {".", false, []string{"TestA failed", "TestA/b failed b"}, []string{"TestA failed a", "TestA/b failed b"}, true},
		"the parent instead":       {".", false, []string{"TestA failed", "TestA/b failed b"}, []string{"TestA failed", "TestA/b passed"}, true},
		"no tests any more":        {".", false, []string{"TestA passed"}, nil, true},
		"only the lint, as before": {".", false, []string{"TestA passed"}, []string{"TestA passed"}, false},
		"an address":               {"a.py", true, []string{"a[0x7f0000a1] failed"}, []string{"a[0x7f0000b2] failed"}, false},
		"a temporary path":         {".", true, []string{"TestA//tmp/a1 failed"}, []string{"TestA//tmp/b2 failed"}, false},
		"random names":             {"a.js", false, []string{"k failed", "x passed"}, []string{"c passed", "q failed"}, false},
		"one more of them":         {"a.js", false, []string{"k failed", "x passed"}, []string{"c failed", "q failed"}, true},
		"another case":             {"a.py", true, []string{"a[1] failed"}, []string{"a[2] failed"}, true},
	} {
		var changes []workspace.Change
		if c.edited {
			changes = []workspace.Change{{Path: c.file}}
		}
		after := Result{Check: record.Check{AlreadyFailing: true}, Tests: resultsOf(c.file, c.after...)}
		err := RerunFailures(t.Context(), Result{Tests: resultsOf(c.file, c.before...)}, &after, changes,
			func(context.Context, testrun.Selection) (Result, error) { return after, nil })
		if err != nil || after.Blocks() != c.blocks {
			t.Errorf("%s: blocks is %v, with %v", name, after.Blocks(), err)
		}
	}
}

func TestNamedAs(t *testing.T) {
	first := resultsOf("a.py", "a[1-0x7f0000a1] passed", "a[2-0x7f0000a2] passed", "b[x] passed")
	second := resultsOf("a.py", "a[1-0x7f0000b1] passed", "a[2-0x7f0000b2] failed", "b[y] failed", "c[z] failed")
	if got, want := listOf(namedAs(first, second).Failures()).names, []string{"a.py: a[2-0x7f0000a2]", "a.py: b[x]", "a.py: c[z]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

package eval

import (
	"fmt"
	"strings"
	"testing"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/proof"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
)

// ran is one command's result. Each word is NAME:OUTCOME, with no name for the whole suite; ok makes the command pass.
func ran(words string) measured {
	var result proof.Result
	var tests []testrun.Test
	for word := range strings.FieldsSeq(words) {
		if name, outcome, isTest := strings.Cut(word, ":"); isTest {
			tests = append(tests, testrun.Test{ID: testrun.ID{Suite: "s", Name: name}, Outcome: testrun.Outcome(outcome)})
		}
	}
	result.Command, result.Passed, result.Tests = "check", strings.HasSuffix(words, "ok"), testrun.Merge(tests)
	result.Counts = proof.Count(result.Tests)
	return measured{result}
}

func isOrphan(name string) bool { return name == "orphan" }

func TestAChangeIsJudgedByWhatTheRealFixAchieves(t *testing.T) {
	const red, green = "a:failed b:passed old:failed", "a:passed b:passed old:failed"
	for name, c := range map[string]struct{ red, green, ours, unmet string }{
		"an old failure does not count":  {red, green, green, "[]"},
		"not mended":                     {red, green, red, "[s: a]"},
		"mended by skipping":             {red, green, "a:skipped b:passed ok", "[s: a]"},
		"mended by running nothing":      {red, green, "ok", "[s: a]"},
		"breaks another":                 {red, green, "a:passed b:failed", "[s: b]"},
		"another has a new name":         {red, green, "a:passed c:passed ok", "[]"},
		"does not build":                 {red, green, "", "[s: a s: b]"},
		"the suite did not build before": {":broken", "a:passed ok", ":broken", "[s: a]"},
		"a test in the fix's new file":   {":broken", "a:passed orphan:passed ok", "a:passed ok", "[]"},
		"only an exit status":            {"", "ok", "", "[check]"},
		"red where no test says so":      {"b:passed", "b:passed ok", "b:passed", "[check]"},
	} {
		if got := fmt.Sprint(expect(ran(c.red), ran(c.green), isOrphan).unmet(ran(c.ours)).all()); got != c.unmet {
			t.Errorf("%s: got %s, want %s", name, got, c.unmet)
		}
	}
}

func TestOnlyWhatHappensTwiceIsExpected(t *testing.T) {
	green := ran("a:passed b:passed ok")
	if got := expect(ran("a:failed b:failed"), green, isOrphan).common(expect(ran("a:failed b:passed"), green, isOrphan)); fmt.Sprint(got) != "{[s: a] []}" {
		t.Errorf("got %v", got)
	}
}

func TestLinksInAMessage(t *testing.T) {
	for message, want := range map[string]string{
		"Mend it (#12)\n\nFixes #3, and closes: GH-4":               "[3 4 12]",
		"Merge pull request #7 from a/b\n\nTitle":                   "[7]",
		"Resolves https://github.com/Acme/widgets/issues/5":         "[5]",
		"Fixes other/repo#5, see #6, prefixes #8\n\nAs before (#9)": "[]",
	} {
		if got := fmt.Sprint(linkedNumbers(message, "acme/widgets")); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
}

func TestAMessageLosesOnlyWhatNamesPeople(t *testing.T) {
	task, err := taskFromMessage("Merge pull request #7 from a/b\n\nMend it\n\nNote: slowly.\nSigned-off-by: A <a@example.com>\n")
	if err != nil || task.Title != "Mend it" || task.Description != "Note: slowly." {
		t.Errorf("got %+v, %v", task, err)
	}
}

func TestAMergeWithNoWordsHasThoseOfItsCommits(t *testing.T) {
	merged := []workspace.Logged{{Message: "Mend it\n"}, {Message: "Test it\n\nSigned-off-by: A <a@example.com>\n"}}
	for message, want := range map[string]string{
		"Merge branch 'dev'\n": "Mend it: Test it",
		"Merge remote-tracking branch 'origin/main'\n\n# Conflicts:\n#\ta.go\n": "Mend it: Test it",
		"Merge pull request #7 from a/b\n\n#12 is wrong":                        "#12 is wrong: ",
		"Merge two lists in order":                                              "Merge two lists in order: ",
		"Merge branch names with their remotes'":                                "Merge branch names with their remotes': ",
	} {
		if task, err := taskFromMessage(message, merged...); err != nil || task.Title+": "+task.Description != want {
			t.Errorf("%q: got %+v, %v", message, task, err)
		}
	}
}

func TestSetups(t *testing.T) {
	for text, want := range map[string]string{
		"default":                          "{default api   mine.yaml } <nil>",
		"Plain, profile=Fast,config=A.yml": "api plain fast A.yml } <nil>",
		"auto,full":                        "gives its route twice",
		"quick":                            `has "quick": its parts are`,
		"config=":                          `has "config="`,
	} {
		setup, err := parseSetup(text, evaluation.Setup{Runtime: "api", ConfigFile: "mine.yaml"})
		if got := fmt.Sprint(setup, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzMessagesAndSetups(f *testing.F) {
	f.Add("Merge pull request #7 from a/b\n\nFixes #1")
	f.Add("auto,config=a")
	f.Fuzz(func(t *testing.T, text string) {
		linkedNumbers(text, "a/b")
		if task, err := taskFromMessage(text); err == nil && task.Title == "" {
			t.Error("a task has no title")
		}
		if setup, err := parseSetup(text, evaluation.Setup{}); err == nil && setup.Name != text {
			t.Errorf("the name is %q", setup.Name)
		}
	})
}

package page

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gh-factory/controller/record"
)

func statusWith(t *testing.T, earlier, questions []string) string {
	t.Helper()
	run := &record.Run{ID: "r", State: record.NeedsHuman, Reason: "triage has questions", Hold: &record.Hold{Questions: questions}}
	run.Task.Issue = &record.Issue{Asked: earlier}
	text, err := Status{Run: run}.Text()
	if err != nil || utf8.RuneCountInString(text) > maxCharacters {
		t.Fatalf("%d bytes, with %v", len(text), err)
	}
	return text
}

func TestQuestionsDoNotDependOnTheWording(t *testing.T) {
	want := []string{"Is a_b `@ann`'s?", "Is --> <b>kept</b>?"}
	text := statusWith(t, []string{"Is a_b `@ann`'s?"}, []string{"Is --> <b>kept</b>?"})
	for _, comment := range []string{text, strings.ReplaceAll(text, "uestions:", "ueries:"), strings.ReplaceAll(text, "\n", "\r\n") + "\r\n<!-- more -->"} {
		if got := Questions(comment); !slices.Equal(got, want) {
			t.Errorf("got %q from\n%s", got, comment)
		}
	}
}

func TestQuestionsOfACommentWithoutData(t *testing.T) {
	const posted = "<!-- gh-factory:status -->\n**gh-factory needs a person.**\n\ntriage has questions\n\nQuestions:\n- Which a\\_b?\n- Whose, `@ann`?\n\n" +
		"Those with write access can answer in a comment, which a new run reads.\n\nEarlier questions:\n- Why?\n\nRun `r`."
	for _, comment := range []string{posted, posted + questionsMark + `["cut", 1] -->`} {
		if got := Questions(comment); !slices.Equal(got, []string{"Why?", "Which a_b?", "Whose, `@ann`?"}) {
			t.Errorf("got %q", got)
		}
	}
}

func TestManyQuestions(t *testing.T) {
	var many []string
	for i := range 25 {
		many = append(many, fmt.Sprintf("Is it %d?", i))
	}
	if got := Questions(statusWith(t, nil, many)); !slices.Equal(got, many) {
		t.Errorf("got %q", got)
	}
	long := slices.Repeat([]string{strings.Repeat("<", 500)}, 20)
	if got := Questions(statusWith(t, long, long)); !slices.Equal(got, slices.Concat(long, long)) {
		t.Errorf("got %d of 40 long questions", len(got))
	}
}

// Whatever a question says, the data is what the list shows, and stays inside its mark.
func FuzzQuestions(f *testing.F) {
	for _, seed := range []string{"Which, @ann?", "a --> b", "`x\\.y` fixes #1", "1. one\n- two", questionsMark + `["x"] -->`, "`" + questionsMark + "[]`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, question string) {
		Questions(question)
		text := statusWith(t, nil, []string{strings.ToValidUTF8(question, "")})
		shown, data, _ := strings.Cut(text, questionsMark)
		if got, want := Questions(text), Questions(shown); !slices.Equal(got, want) || strings.Count(data, ">") != 1 {
			t.Errorf("got %q, want %q, from\n%s", got, want, text)
		}
	})
}

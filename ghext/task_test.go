package ghext

import (
	"testing"

	"gh-factory/controller"
)

func TestSeveralWordsAreATitle(t *testing.T) {
	for _, c := range []struct{ argument, issue, title string }{
		{"Fix the count", "", "Fix the count"},
		{"acme/widgets#1", "acme/widgets#1", ""},
		{" 12 ", " 12 ", ""},
	} {
		got, err := withTask(t.Context(), controller.Request{}, new(app).runCommand(), []string{c.argument})
		if err != nil || got.Issue != c.issue || got.Task.Title != c.title {
			t.Errorf("%q is the issue %q and the title %q, with the error %v", c.argument, got.Issue, got.Task.Title, err)
		}
	}
}

package publish

import "testing"

func TestASuggestionKeepsTheFilesForm(t *testing.T) {
	for _, c := range []struct {
		content         string
		first, last     int
		suggested, want string
	}{
		{"a\nb\nc\n", 2, 2, "x\ny\n", "a\nx\ny\nc\n"},
		{"a\nb\nc\n", 1, 3, "", ""},
		{"a\nb", 2, 2, "x\n", "a\nx"},
		{"a\r\nb", 2, 2, "x\ny\n", "a\r\nx\r\ny"},
		{"\ufeffa\nb\n", 1, 1, "x\n", "\ufeffx\nb\n"},
	} {
		if got := replaceLines(c.content, c.first, c.last, c.suggested); got != c.want {
			t.Errorf("%q with %q became %q, want %q", c.content, c.suggested, got, c.want)
		}
	}
}

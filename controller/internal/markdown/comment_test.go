package markdown

import (
	"slices"
	"strings"
	"testing"
)

func TestSuggestions(t *testing.T) {
	for comment, want := range map[string][]string{
		"Try:\n```suggestion\n\tone\n\n  two\n```\nThanks": {"\tone\n\n  two\n"},
		"```suggestion\n```":                    {""},
		"````suggestion\n```go\n````":           {"```go\n"},
		"> ```suggestion\n> quoted\n> ```":      nil,
		"````\n```suggestion\nshown\n```\n````": nil,
	} {
		if got := Suggestions(comment); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", comment, got)
		}
	}
}

func TestLinks(t *testing.T) {
	got := Links(`<img width="9" alt="Image" src="https://a.test/1?a=1&amp;b=2" /> ![x](https://a.test/2 "title") [log.txt](https://a.test/log.txt) at https://a.test/4.`)
	if want := []Link{{"https://a.test/1?a=1&b=2", true}, {"https://a.test/2", true}, {"https://a.test/log.txt", false}, {"https://a.test/4", false}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func FuzzComment(f *testing.F) {
	f.Add("![a](https://a.test/b)\n```suggestion\nc\n```")
	f.Fuzz(func(t *testing.T, comment string) {
		if quoted := Quote(comment); !strings.Contains(comment, "\r") && Suggestions(quoted) != nil {
			t.Errorf("the quote %q suggests a change", quoted)
		}
		for _, link := range Links(comment) {
			if !strings.Contains(link.URL, "://") {
				t.Errorf("%q is no address", link.URL)
			}
		}
	})
}

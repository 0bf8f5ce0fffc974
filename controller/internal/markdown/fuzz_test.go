package markdown

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func FuzzEscaping(f *testing.F) {
	for _, seed := range []string{"![x](u) <img> a|b *c*", "1. `a` ``\n\n# @bob fixes #1", "```\n<!-- www.x.example\n---"} {
		f.Add(seed)
	}
	renderer := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(html.WithUnsafe()))
	code := `<code>[^<]*</code>`
	escapes := []struct {
		escape  func(string) string
		allowed *regexp.Regexp
	}{
		{Text, regexp.MustCompile(`^(<p>[^<]*</p>\n)?$`)},
		{Code, regexp.MustCompile(`^<p>` + code + `</p>\n$`)},
		{Fence, regexp.MustCompile(`^<pre>` + code + `</pre>\n$`)},
		{Line, regexp.MustCompile(`^(<p>([^<]|` + code + `)*</p>\n)?$`)},
		{Prose, regexp.MustCompile(`^([^<]|</?(p|ul|li)>|` + code + `)*$`)},
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range escapes {
			var page strings.Builder
			if err := renderer.Convert([]byte(e.escape(text)), &page); err != nil || !e.allowed.MatchString(page.String()) {
				t.Errorf("%q renders as %q, %v", e.escape(text), &page, err)
			}
		}
	})
}

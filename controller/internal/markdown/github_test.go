package markdown

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
)

func TestProseRendersAsNothingButTextCodeAndLists(t *testing.T) {
	pieces := []string{
		"`", "``", "```", "\\", " ", "    ", "\n", "\n\n", "\r", "- ", "1. ", "#", "# ", "#12", "GH-3", "@", "@bob", "a/b", "fixes", "Closes:", "word", "\u200b",
		"<b>", "<!--", "-->", "![", "[", "](", "]: ", ")", "https://x.example/issues/4", "www.x.example", "&#64;", "|", "---", "===", "> ", "*", "~~", ".",
	}
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	code, allowed := regexp.MustCompile(`(?s)<code>.*?</code>`), regexp.MustCompile(`</?(p|ul|li)>`)
	live := regexp.MustCompile(`<|@\w|#\d|GH-\d`)
	closes := regexp.MustCompile(`(?i)\b(fixes|closes)[\s:]*(a/b)?(#\d|GH-\d|https://x.example/issues)`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text, page strings.Builder
		for range 1 + random.IntN(8) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		written := Prose(text.String())
		if err := renderer.Convert([]byte(written), &page); err != nil {
			t.Fatal(err)
		}
		if rest := allowed.ReplaceAllString(code.ReplaceAllString(page.String(), " "), " "); live.MatchString(rest) || closes.MatchString(written) {
			t.Fatalf("%q is written as %q, and renders as %q", text.String(), written, page.String())
		}
	}
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"Fixes #1, RESOLVED: a/b#2":                 "Fixes issue #1, RESOLVED issue a/b#2",
		"close https://github.com/a/b/issues/3":     "close issue https://github.com/a/b/issues/3",
		"fi\u200bx #4":                              "fix issue #4",
		"Fix the #5 prefix #6":                      "Fix the #5 prefix #6",
		"[CI SKIP] [no ci] [skip actions] [a list]": "(CI SKIP) (no ci) (skip actions) [a list]",
		"Co-authored-by: : A":                       "Co-authored-by A",
		"a\n\nskip-checks: true":                    "a\n\nskip-checks true",
		"Ask @a/b, not a@b.example or `@c`":         "Ask `@a/b`, not a@b.example or `@c`",
	} {
		if got := Plain(text); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestVisible(t *testing.T) {
	for page, want := range map[string]string{
		"a<!-- b\n c -->d":                "ad",
		"a\n\n<!-- never ends\n\nb":       "a\n\n",
		"a <!-- is shown":                 "a <!-- is shown",
		"`<!-- a -->` <!-- `b` -->":       "`<!-- a -->` ",
		"```\n<!-- a -->\u200b\n```":      "```\n<!-- a -->\u200b\n```",
		"<!--\n```\na\n```\n-->b":         "b",
		"a\u200b\u202e\u2060\ufeffb":      "ab",
		"a\U000E0041`\U000E0042c`":        "a`c`",
		"[//]: # (hidden)\n[a]: http://b": "\n[a]: http://b",
		"👩\u200d💻 ❤\ufe0f a\u200d\u200db": "👩\u200d💻 ❤\ufe0f ab",
	} {
		if got := Visible(page); got != want {
			t.Errorf("Visible(%+q) = %+q, want %+q", page, got, want)
		}
	}
}

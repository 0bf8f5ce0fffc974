package markdown

import (
	"html"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"gh-factory/runtime/lazy"
)

// Suggestions has the text of each suggestion block of a comment, but for those in a quote. One that is empty deletes its lines.
func Suggestions(comment string) (texts []string) {
	source := []byte(comment)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if block, ok := node.(*ast.FencedCodeBlock); ok && entering && string(block.Language(source)) == "suggestion" {
			texts = append(texts, string(block.Lines().Value(source)))
		} else if node.Kind() == ast.KindBlockquote {
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	return texts
}

// Link is a web address on a page.
type Link struct {
	URL     string
	IsImage bool
}

var link = lazy.Regexp(`(?i)(!\[[^\]]*\]\(\s*<?|<img\b[^>]*?\ssrc\s*=\s*["']?)?(https?://[^\s"'<>()\[\]` + "`" + `]*[\w/=-])`)

// Links lists a page's addresses, in Markdown, in HTML or bare.
func Links(page string) (links []Link) {
	for _, match := range link().FindAllStringSubmatch(page, -1) {
		links = append(links, Link{html.UnescapeString(match[2]), match[1] != ""})
	}
	return links
}

// Quote sets each line off, so that no line of a stranger's can pass for another's words.
func Quote(text string) string {
	return "> " + strings.NewReplacer("\n", "\n> ", "\u2028", "\n> ", "\u2029", "\n> ", "\u0085", "\n> ").Replace(strings.TrimSpace(text))
}

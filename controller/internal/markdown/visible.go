package markdown

import (
	"bytes"
	"strings"
	"unicode"

	"gh-factory/runtime/lazy"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// hidden is what a page does not show: a comment, one that opens a line and never ends, and a link definition used as one.
var hidden = lazy.Regexp(`<!--(?s:.*?)-->|(?m:^ {0,3})<!--(?s:.*)|(?m:^ {0,3}\[[^\]\n]*\]:[ \t]*(?:#|<>)(?:[ \t].*)?$)`)

// Visible returns a page without what its readers cannot see: comments and invisible characters outside code.
func Visible(page string) string {
	// No text needs these, and a model reads them as letters.
	page = strings.Map(func(r rune) rune {
		if r >= 0xE0000 && r <= 0xE0FFF {
			return -1
		}
		return r
	}, page)
	const code, gone = 0, 1
	mask := []byte(strings.NewReplacer("\x00", " ", "\x01", " ").Replace(page))
	for _, segment := range codeSegments([]byte(page)) {
		copy(mask[segment.Start:segment.Stop], bytes.Repeat([]byte{code}, segment.Stop-segment.Start))
	}
	for _, span := range hidden().FindAllIndex(mask, -1) {
		copy(mask[span[0]:span[1]], bytes.Repeat([]byte{gone}, span[1]-span[0]))
	}
	var out strings.Builder
	for start, end := 0, 0; start < len(page); start = end {
		kind := min(mask[start], gone+1)
		for end < len(page) && min(mask[end], gone+1) == kind {
			end++
		}
		if kind == code {
			out.WriteString(page[start:end])
		} else if kind != gone {
			out.WriteString(WithoutInvisible(page[start:end]))
		}
	}
	return out.String()
}

func codeSegments(source []byte) (segments []text.Segment) {
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if span, ok := node.(*ast.Text); ok && entering && node.Parent().Kind() == ast.KindCodeSpan {
			segments = append(segments, span.Segment)
		} else if entering && (node.Kind() == ast.KindFencedCodeBlock || node.Kind() == ast.KindCodeBlock) {
			segments = append(segments, node.Lines().Sliced(0, node.Lines().Len())...)
		}
		return ast.WalkContinue, nil
	})
	return segments
}

// WithoutInvisible spares one joiner or selector after a character that is not ASCII, which scripts and emoji need.
func WithoutInvisible(text string) string {
	mayJoin := false
	return strings.Map(func(r rune) rune {
		invisible := unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) ||
			unicode.IsControl(r) && !unicode.IsSpace(r)
		needed := mayJoin && (r == '\u200C' || r == '\u200D' || r == '\uFE0F')
		if mayJoin = !invisible && r > unicode.MaxASCII; invisible && !needed {
			return -1
		}
		return r
	}, text)
}

// Heading is a heading of a page.
type Heading struct {
	Text string
	// End is the offset at which the heading's section begins.
	End int
}

// Headings lists those that stand outside code, comments, quotes and lists.
func Headings(page string) []Heading {
	var headings []Heading
	source := []byte(page)
	lineEnd := func(from int) int { return from + len(firstLine().FindString(page[from:])) }
	for node := goldmark.DefaultParser().Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		if lines := node.Lines(); node.Kind() == ast.KindHeading && lines.Len() > 0 {
			end := lineEnd(lines.At(lines.Len()-1).Stop - 1)
			if underline().MatchString(page[end:lineEnd(end)]) {
				end = lineEnd(end)
			}
			headings = append(headings, Heading{string(lines.Value(source)), end})
		}
	}
	return headings
}

var (
	firstLine = lazy.Regexp(`\A.*\n?`)
	underline = lazy.Regexp(`\A {0,3}(=+|-+)\s*\z`)
)

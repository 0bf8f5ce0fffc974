// Package markdown puts untrusted text into a Markdown page so that it stays text.
package markdown

import (
	"strings"
	"unicode"

	"gh-factory/runtime/lazy"
)

var (
	markup     = lazy.Regexp("[\\\\`*_\\[\\]<>|&~#$]")
	blockStart = lazy.Regexp(`^(\d*)([-+=]|[.)]( |$))`)
)

// Text returns one line in which nothing is markup.
func Text(text string) string {
	return blockStart().ReplaceAllString(markup().ReplaceAllString(OneLine(text), `\$0`), `$1\$2`)
}

// Code returns an inline code span. In a table, use CodeCell.
func Code(text string) string {
	text = OneLine(text)
	ticks := backticks(text, 1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// CodeCell is Code for a table, where a bare pipe would end the cell.
func CodeCell(text string) string { return strings.ReplaceAll(Code(text), "|", `\|`) }

// Fence returns a code block that the text cannot close.
func Fence(text string) string {
	fence := backticks(text, 3)
	return fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

// OneLine turns each run of white space and control characters into one space.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// backticks returns more of them than the text holds in a row.
func backticks(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

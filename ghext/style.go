package ghext

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"gh-factory/controller/record"
)

// printable keeps a model's or a repository's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

// colour is an SGR code.
type colour int

const (
	bold   colour = 1
	faint  colour = 2
	red    colour = 31
	green  colour = 32
	yellow colour = 33
	cyan   colour = 36
)

// palette is whether colour is on.
type palette bool

func (on palette) paint(c colour, text string) string {
	if !on {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", c, text)
}

// mark puts a grade's sign before the words, if there are any.
func (on palette) mark(grade record.Grade, words string) string {
	tint, sign := yellow, "!"
	switch grade {
	case record.Good:
		tint, sign = green, "✓"
	case record.Bad:
		tint, sign = red, "✗"
	}
	return on.paint(tint, strings.TrimSpace(sign+" "+words))
}

func (a *app) palette() palette { return palette(a.terminal.IsColorEnabled()) }

// printField writes a label, and beside it lines of text. It writes nothing when there is no text.
func printField(out io.Writer, label string, lines ...string) {
	for line := range strings.Lines(printable(strings.TrimSpace(strings.Join(lines, "\n")))) {
		fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("  %-11s %s", label, line), " \n"))
		label = ""
	}
}

// newColumns aligns cells that end in a tab, once it is flushed. Unlike printTable, it cuts none.
func newColumns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// linesOf gives a line for each item. It is never nil, so that JSON shows it as a list.
func linesOf[T any](items []T, line func(T) string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return lines
}

func duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

func seconds(s float64) string { return duration(time.Duration(s * float64(time.Second))) }

// usableWidth stands in for a terminal that reports no size.
func usableWidth(reported int) int {
	if reported <= 0 {
		return 80
	}
	return reported
}

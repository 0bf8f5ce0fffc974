package markdown

import (
	"strings"

	"gh-factory/runtime/lazy"
)

var (
	closing = lazy.Regexp(`(?i)\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?))[\s:]*((?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://\S+/(?:issues|pull)/\d)`)
	skipCI  = lazy.Regexp(`(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]`)
	trailer = lazy.Regexp(`(?im)^([ \t]*(?:[\w-]+-by|skip-checks|on-behalf-of|factory-run))[ \t:]*:`)
	mention = lazy.Regexp("(^|[^\\w`])(@[\\w-]+(?:/[\\w-]+)?)")

	// linkable is what GitHub turns into a link or a notification, even after a backslash.
	linkable = lazy.Regexp(`(?i)@\w|#\d|gh-\d|://|www\.`)
	piece    = lazy.Regexp("`[^`]+`|[^`\\s]+|[`\\s]")
	bullet   = lazy.Regexp(`^\s*(?:[-*+]|\d{1,3}[.)])\s+`)
)

// Inert keeps text that may end up in a commit's message from closing an issue, skipping CI or naming a co-author.
func Inert(text string) string {
	text = closing().ReplaceAllString(WithoutInvisible(text), "$1 issue $2")
	return trailer().ReplaceAllString(skipCI().ReplaceAllString(text, "($1)"), "$1")
}

// Plain is Inert for a title or a commit's message, where nothing is rendered but mentions are.
func Plain(text string) string { return mention().ReplaceAllString(Inert(text), "$1`$2`") }

// Line is Text for GitHub: code spans stay, and whatever would become a mention or a link is set as code.
func Line(text string) string {
	var out strings.Builder
	afterCode := false
	for _, part := range piece().FindAllString(OneLine(Inert(text)), -1) {
		code, plain := "", part
		if len(part) > 1 && part[0] == '`' {
			code, plain = strings.Trim(part, "`"), ""
		} else if linkable().MatchString(part) {
			code = strings.TrimRight(part, ".,;:!?")
			plain = part[len(code):]
		}
		if code != "" {
			if afterCode {
				out.WriteByte(' ') // Two spans that touch would read as one longer mark.
			}
			out.WriteString(Code(code))
		}
		out.WriteString(markup().ReplaceAllString(plain, `\$0`))
		afterCode = plain == ""
	}
	return blockStart().ReplaceAllString(out.String(), `$1\$2`)
}

// Prose is Line that keeps paragraphs and lists.
func Prose(text string) string {
	var blocks []string
	continues := false
	for line := range strings.Lines(Inert(text)) {
		switch {
		case strings.TrimSpace(line) == "":
			continues = false
		case continues && !bullet().MatchString(line):
			blocks[len(blocks)-1] += line
		default:
			blocks, continues = append(blocks, line), true
		}
	}
	var out strings.Builder
	for i, block := range blocks {
		mark := bullet().FindString(block)
		if i > 0 && (mark == "" || !bullet().MatchString(blocks[i-1])) {
			out.WriteByte('\n')
		}
		if mark != "" {
			out.WriteString("- ")
		}
		out.WriteString(Line(block[len(mark):]) + "\n")
	}
	return strings.TrimSpace(out.String())
}

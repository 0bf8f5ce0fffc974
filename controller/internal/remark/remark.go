// Package remark reads what a person's comment is: a command, mere thanks, or words for somebody else.
package remark

import (
	"slices"
	"strings"
	"unicode"

	"gh-factory/controller/internal/markdown"
	"gh-factory/runtime/lazy"
)

var (
	command        = lazy.Regexp(`(?is)\A[\s\pZ\x{FEFF}]*/factory[\s\pZ]+(approve|answer|revise|retry|cancel)\b:?[\s\pZ]*(.*)`)
	quoted         = lazy.Regexp(`(?m)^ {0,3}>.*$`)
	mentionOrEmoji = lazy.Regexp(`@[\w/-]+|:[\w+-]+:`)
)

// Command splits a comment that starts with /factory and one of its words. word is empty for any other.
func Command(text string) (word, rest string) {
	if match := command().FindStringSubmatch(text); match != nil {
		return strings.ToLower(match[1]), match[2]
	}
	return "", ""
}

// ownWords leaves out what is quoted, and what a reader cannot see.
func ownWords(text string) string {
	return strings.TrimSpace(quoted().ReplaceAllString(markdown.Visible(text), ""))
}

// pleasantries cannot make up a request, in any order.
const pleasantries = `thanks thank thx ty tyvm cheers merci danke gracias obrigado lgtm sgtm ok okay 1 100
	good great nice cool perfect awesome excellent fantastic amazing wonderful lovely neat fine better appreciated
	looks look looking seems works worked work job stuff one done well approved merging merged ship
	you me it its s this that is was to for the a all lot so very much many now here`

// IsChatter holds for a comment that only thanks or approves. In doubt it is none, so that no request is lost.
func IsChatter(text string) bool {
	text = mentionOrEmoji().ReplaceAllString(strings.ToLower(ownWords(text)), " ")
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	known := strings.Fields(pleasantries)
	return !strings.Contains(text, "?") && !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(known, word) })
}

// AsksForWork holds for a comment that may start a revision without a command.
// One that begins with a mention or a slash is for a person or another tool, and one about a command only talks of it.
func AsksForWork(text string) bool {
	words := ownWords(text)
	return !IsChatter(text) && !strings.HasPrefix(words, "@") && !strings.HasPrefix(words, "/") && !strings.Contains(words, "/factory")
}

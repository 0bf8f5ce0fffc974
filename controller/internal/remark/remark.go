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
	command = lazy.Regexp(`(?is)\A[\s\pZ\x{FEFF}]*/factory[\s\pZ]+(approve|answer|revise|retry|cancel)\b:?[\s\pZ]*(.*)`)
	quoted  = lazy.Regexp(`(?m)^ {0,3}>.*$`)
	mention = lazy.Regexp(`@[\w/-]+`)
	cheer   = lazy.Regexp(`:?\+1:?|:(shipit|tada|rocket|heart|pray|thumbsup|clap):|[👍🎉🚀❤🙏👏💯✅🙌😄😊🙂][\x{1F3FB}-\x{1F3FF}]?`)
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

// No request can be made of these, in any order.
const (
	praise = `thanks thank thx ty tyvm cheers merci danke gracias obrigado lgtm sgtm ok okay good great nice cool perfect awesome excellent
		fantastic amazing wonderful lovely neat fine appreciated works worked approved merging merged ship`
	filler = `looks look looking seems work job stuff done well better you me it its s this that is was to for the a all lot so very much many now`
)

// IsChatter holds for a comment that only thanks or approves. In doubt it is none, so that no request is lost.
func IsChatter(text string) bool {
	text = cheer().ReplaceAllString(mention().ReplaceAllString(strings.ToLower(ownWords(text)), " "), " thanks ")
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(".,;:!'’-–—()*_\ufe0f", r) })
	isPraise := func(word string) bool { return slices.Contains(strings.Fields(praise), word) }
	saysMore := func(word string) bool { return !isPraise(word) && !slices.Contains(strings.Fields(filler), word) }
	return len(words) == 0 || slices.ContainsFunc(words, isPraise) && !slices.ContainsFunc(words, saysMore)
}

// AsksForWork holds for a comment that may start a revision without a command.
// One that begins with a mention or a slash is for a person or another tool, and one about a command only talks of it.
func AsksForWork(text string) bool {
	words := ownWords(text)
	return !IsChatter(text) && !strings.HasPrefix(words, "@") && !strings.HasPrefix(words, "/") && !strings.Contains(words, "/factory")
}

package source

import (
	"cmp"
	"regexp"
	"sync"

	"gh-factory/internal/ecosystem"
)

// Language is a descriptor's, compiled.
type Language struct {
	// Known is false for a file of which not even the comments can be told.
	Known, Indented bool
	Never           string

	Private, Condition, Annotation, Mock, OwnSource, Skip, UnderRunner, Suppression *regexp.Regexp

	token, directive, function, kind, test, untestable                  *regexp.Regexp
	assertion, failure, implicit, loose, existence, inlineTest, doctest *regexp.Regexp
}

const matchesNothing = `\b\B`

var languages sync.Map

func languageOf(extension string) *Language {
	if known, found := languages.Load(extension); found {
		return known.(*Language)
	}
	d, known := ecosystem.Language(extension)
	compile := func(expression string) *regexp.Regexp { return regexp.MustCompile(cmp.Or(expression, matchesNothing)) }
	language := &Language{
		Known: known, Indented: d.Indented, Never: d.Never,
		Private: compile(d.Private), Condition: compile(d.Condition), Annotation: compile(d.Annotation), Mock: compile(d.Mock), OwnSource: compile(d.OwnSource),
		Skip: compile(d.Skip), UnderRunner: compile(d.UnderRunner), Suppression: compile(d.Suppression),
		token: compile("(" + cmp.Or(d.Comment, matchesNothing) + ")|" + cmp.Or(d.Text, matchesNothing)), directive: compile(d.Directive),
		function: compile(d.Function), kind: compile(d.Type), test: compile(d.Test), untestable: compile(d.Untestable),
		assertion: compile(d.Assertion), failure: compile(d.Failure), implicit: compile(d.Implicit), loose: compile(d.Loose), existence: compile(d.Existence),
		inlineTest: compile(d.InlineTest), doctest: compile(d.Doctest),
	}
	languages.Store(extension, language)
	return language
}

// IsCode reports whether a file's language is one that is known.
func IsCode(extension string) bool { return languageOf(extension).Known }

// HasInlineTests reports whether a language's tests may stand among its code.
func HasInlineTests(extension string) bool {
	return languageOf(extension).inlineTest.String() != matchesNothing
}

package toolbox

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// matcher rules out most text by a substring search. On its own, package regexp
// is slow at the patterns that models like best: alternatives and ignored case.
type matcher struct {
	*regexp.Regexp
	// literals are case-folded, and every match holds one. There may be none.
	literals []string
}

func newMatcher(expression string) (matcher, error) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return matcher{}, err
	}
	pattern, err := regexp.Compile(expression)
	return matcher{pattern, requiredLiterals(tree)}, err
}

func (m matcher) matches(text string) bool {
	if prefix, _ := m.LiteralPrefix(); prefix == "" && len(m.literals) > 0 {
		folded := foldCase(text)
		if !slices.ContainsFunc(m.literals, func(literal string) bool { return strings.Contains(folded, literal) }) {
			return false
		}
	}
	return m.MatchString(text)
}

func requiredLiterals(node *syntax.Regexp) []string {
	var literals []string
	switch node.Op {
	case syntax.OpLiteral:
		if literal := foldCase(string(node.Rune)); utf8.RuneCountInString(literal) == len(literal) {
			literals = []string{literal}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range node.Sub {
			if other := requiredLiterals(part); shortest(other) > shortest(literals) {
				literals = other
			}
		}
	case syntax.OpAlternate:
		for _, choice := range node.Sub {
			other := requiredLiterals(choice)
			if len(other) == 0 {
				return nil
			}
			literals = append(literals, other...)
		}
	}
	return literals
}

func shortest(literals []string) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b string) int { return len(a) - len(b) }))
}

// foldCase also covers the long s, which regexp takes for an s and ToLower leaves.
func foldCase(text string) string { return strings.ReplaceAll(strings.ToLower(text), "ſ", "s") }

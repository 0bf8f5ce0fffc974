package scan

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignores holds what has been asked of the tree's .gitignore files. Each is read only when a path below it matters.
type ignores struct {
	rules   map[string][]ignoreRule
	folders map[string]bool
}

type ignoreRule struct {
	pattern string
	// anchored patterns match the path from the .gitignore, and the others a name at any depth.
	anchored, negated, foldersOnly bool
}

// Ignored tells whether a file would be ignored if it were not tracked.
func (s *Scanner) Ignored(file string) bool {
	return s.IgnoredFolder(path.Dir(file)) || s.lastRuleIgnores(file, false)
}

// IgnoredFolder is Ignored for a folder.
func (s *Scanner) IgnoredFolder(dir string) bool {
	ignored, known := s.ignores.folders[dir]
	if !known && path.Dir(dir) != dir {
		ignored = s.IgnoredFolder(path.Dir(dir)) || s.lastRuleIgnores(dir, true)
		s.ignores.folders[dir] = ignored
	}
	return ignored
}

func (s *Scanner) lastRuleIgnores(file string, isFolder bool) bool {
	name := path.Base(file)
	for dir := range Upwards(path.Dir(file)) {
		fromDir := Relative(dir, file)
		for _, rule := range slices.Backward(s.ignoreRules(dir)) {
			subject := name
			if rule.anchored {
				subject = fromDir
			}
			if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.pattern, subject) {
				return !rule.negated
			}
		}
	}
	return false
}

func (s *Scanner) ignoreRules(dir string) []ignoreRule {
	rules, known := s.ignores.rules[dir]
	if !known {
		rules = parseIgnoreRules(s.Optional(dir, ".gitignore"))
		s.ignores.rules[dir] = rules
	}
	return rules
}

// braces are escaped, as git has no alternatives in them.
var braces = strings.NewReplacer("{", `\{`, "}", `\}`)

func parseIgnoreRules(text string) []ignoreRule {
	var rules []ignoreRule
	for line := range strings.SplitSeq(text, "\n") {
		if line = strings.TrimRight(line, " "); line == "" || line[0] == '#' {
			continue
		}
		var rule ignoreRule
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.foldersOnly = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // To git, dir/** is not dir itself.
		}
		rule.pattern = braces.Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, rule)
	}
	return rules
}

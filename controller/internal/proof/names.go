package proof

import (
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/runtime/lazy"
)

var functionName = lazy.Regexp(`^(?:\w+(?:\.|::))*(\w+)(?:[/\[(].*)?$`)

// writtenName is definedAs as a regular expression.
func writtenName(id testrun.ID) string {
	return regexp.QuoteMeta(strings.ToValidUTF8(definedAs(id), ""))
}

// definedAs is the name that a test is defined under.
func definedAs(id testrun.ID) string {
	name := id.Name
	if at := strings.LastIndex(name, " > "); at >= 0 {
		name = name[at+len(" > "):]
	} else if identifier := functionName().FindStringSubmatch(name); identifier != nil && !id.Titled() {
		name = identifier[1]
	}
	return name
}

// mentions reports whether source holds the name that a test is defined under.
func mentions(source string, id testrun.ID) bool {
	name := writtenName(id)
	return name != "" && regexp.MustCompile(`(^|\W)`+name+`(\W|$)`).MatchString(source)
}

var (
	sourceWord  = lazy.Regexp(`\w+`)
	boilerplate = lazy.Regexp(`^(func|def|fn|fun|void|async|await|function|const|let|var|if|self|t|T|testing|it|test|expect|to\w*|assert\w*|require|[eE]qual|Fatalf?|Errorf?|got|want|err|nil)$`)
)

// bodies has the telling words of each definition of a test's name.
func bodies(text string, id testrun.ID) (found [][]string) {
	file, title, name := source.Parse("", text), sourceWord().FindAllString(id.Name, -1), writtenName(id)
	defines := regexp.MustCompile(`\b(func|def|fn|fun|void) +` + name + `\b|['"\x60]` + name + `['"\x60]`)
	for line := range file.Lines {
		if name == "" || !defines.MatchString(file.Lines[line]) {
			continue
		}
		found = append(found, slices.DeleteFunc(sourceWord().FindAllString(file.Statement(file.Block(line)), -1), func(word string) bool {
			return boilerplate().MatchString(word) || slices.Contains(title, word)
		}))
	}
	return found
}

// moved reports whether a test of the same name in another source keeps two thirds of this one's words.
// One whose definition cannot be found is taken at its name.
func moved(id testrun.ID, from, to string) bool {
	before, after := bodies(from, id), bodies(to, id)
	for _, old := range before {
		for _, now := range after {
			lost := slices.DeleteFunc(slices.Clone(old), func(word string) bool { return slices.Contains(now, word) })
			if 3*len(lost) <= len(old) {
				return true
			}
		}
	}
	return len(before) == 0 || len(after) == 0
}

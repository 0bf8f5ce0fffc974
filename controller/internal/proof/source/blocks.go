package source

import (
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

func (f File) blank(line int) bool { return strings.TrimSpace(f.Code[line]) == "" }

func (f File) indent(line int) int {
	return len(f.Code[line]) - len(strings.TrimLeft(f.Code[line], " \t"))
}

// Block is a line, those beneath it that are indented further, and the brackets that close them.
func (f File) Block(line int) Span {
	block := Line(line)
	for next := line + 1; next < len(f.Code); next++ {
		text := strings.TrimSpace(f.Code[next])
		switch {
		case text == "":
		case f.inText[next] || f.indent(next) > f.indent(line) || f.indent(next) == f.indent(line) && (strings.ContainsAny(text[:1], ")]}") || text == "{"):
			block.End = next + 1
		default:
			return block
		}
	}
	return block
}

// Parent is the line that heads the block which holds this one, or -1.
func (f File) Parent(line int) int {
	for above := line - 1; above >= 0; above-- {
		if !f.blank(above) && !f.inText[above] && f.indent(above) < f.indent(line) {
			return above
		}
	}
	return -1
}

// Function is a definition. Its span takes in the decorators and attributes above its Head.
type Function struct {
	Span
	Name string
	Head int
	Test bool
}

var (
	attribute = lazy.Regexp(`^\s*(@|#\[)`)
	keyword   = lazy.Regexp(`^(if|for|while|switch|catch|function|return|else|new)$`)
)

// attributesOf is the first line of what decorates a definition.
func (f File) attributesOf(head int) int {
	start := head
	for above := head - 1; above >= 0 && !f.blank(above); above-- {
		text := strings.TrimSpace(f.Code[above])
		if f.indent(above) == f.indent(head) && attribute().MatchString(text) {
			start = above
		} else if f.indent(above) <= f.indent(head) && !f.inText[above] && !strings.ContainsAny(text[:1], ")]") {
			break
		}
	}
	return start
}

// Functions lists the functions and the tests, outer ones first.
func (f File) Functions() (functions []Function) {
	for head, line := range f.Plain {
		if f.inText[head] || f.blank(head) {
			continue
		}
		found := Function{Head: head, Name: Group(f.Language.test.FindStringSubmatch(line))}
		if found.Test = found.Name != ""; !found.Test {
			found.Name = Group(f.Language.function.FindStringSubmatch(line))
		}
		if found.Name == "" || keyword().MatchString(found.Name) {
			continue
		}
		found.Span = Span{f.attributesOf(head), f.Block(head).End}
		found.Test = found.Test || slices.ContainsFunc(f.Code[found.Start:head], f.Language.test.MatchString)
		functions = append(functions, found)
	}
	return functions
}

// NamesOf lists the functions' names, in their order.
func NamesOf(functions []Function) (names []string) {
	for _, function := range functions {
		names = append(names, function.Name)
	}
	return names
}

// Group is the one group of a match that took part in it.
func Group(match []string) string { return strings.Join(match[min(len(match), 1):], "") }

// Around is the innermost test that holds a line, or else the outermost function. It is zero at the top level.
func Around(functions []Function, line int) (around Function) {
	for _, function := range functions {
		if function.Has(line) && (function.Test || around.Name == "") {
			around = function
		}
	}
	return around
}

var punctuation = lazy.Regexp(`^[\s{}()\[\],;:]*((else|try|finally|end|fi|done|esac)[\s{:]*)?$`)

// Idle marks the lines that nobody would test: comments, brackets, imports, logging and the like.
func (f File) Idle() []bool {
	idle := f.inlineTests()
	for line, code := range f.Code {
		if idle[line] = idle[line] || !f.inText[line] && punctuation().MatchString(code); idle[line] || f.inText[line] {
			continue
		}
		block := f.Block(line)
		// An error that is handed on takes three lines. To look further would take time in a long block.
		head := strings.TrimSpace(strings.Join(f.Plain[line:min(block.End, line+4)], "\n"))
		if f.Language.untestable.MatchString(head) {
			block.mark(idle)
		}
	}
	return idle
}

// Defines reports whether a line starts a function or a type.
func (f File) Defines(line int) bool { return f.definedAt(line) != "" }

func (f File) definedAt(line int) string {
	for _, found := range []string{Group(f.Language.function.FindStringSubmatch(f.Code[line])), Group(f.Language.kind.FindStringSubmatch(f.Code[line]))} {
		if found != "" && !keyword().MatchString(found) {
			return found
		}
	}
	return ""
}

// Signature is the lines of a definition before its body.
func (f File) Signature(head int) Span {
	depth := 0
	for line := head; line < len(f.Code); line++ {
		if depth += strings.Count(f.Code[line], "(") - strings.Count(f.Code[line], ")"); depth <= 0 {
			return Span{head, line + 1}
		}
	}
	return Line(head)
}

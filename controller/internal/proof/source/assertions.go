package source

import (
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

// Assertion is a statement that can fail a test.
type Assertion struct {
	Line int
	// Text is on one line. That of a failure is the condition that leads to it.
	Text     string
	Literals []string
	// Slack counts what makes it accept more than one value, or lets it be passed over.
	Slack int
	// Existence is set when it asks only whether something is defined.
	Existence bool
}

var (
	neverTaken = lazy.Regexp(`\b(if|while) \(?(false|False|0)\b(\)|:| \{| &&| and)`)
	leaves     = lazy.Regexp(`^\s*return(\s*;|\s+(None|true|True|nil))?\s*;?\s*$`)
	startsTry  = lazy.Regexp(`^\s*try\b`)
	swallows   = lazy.Regexp(`\bexcept( \(?(AssertionError|Exception|BaseException)\b.*)?:\s*(pass|\.\.\.|return|print\(.*)\s*(\n|$)|\bcatch( \(\w*\))? \{\s*(console\..*\s*)?\}`)
	alwaysTrue = lazy.Regexp(`^(?:\w+\.)?(?i:assert)(?:True|\.ok|!)?[ (](?:[tT]rue|1)\b\s*(?:[,)]|$)|(?: or|\|\|) [tT]rue\b|^expect\(true\)|&& false\b`)
	twoSides   = lazy.Regexp(`^(?:assert |if |assert(?:\.ok|!)?\()(.+?) [=!]==? (.+?)(?:\);?| \{)?$|^[\w.]*(?i:eq|equal)!?\((.+), (.+)\);?$|^expect\((.+)\)\.to(?:Be|Equal|StrictEqual)\((.+)\);?$`)
	guard      = lazy.Regexp(`^\s*(\} ?)?(else )?(if|elif|case|except|catch)\b`)
)

// Assertions lists those that can be reached and can fail. helpers are functions whose call is an assertion.
func (f File) Assertions(helpers []string) (found []Assertion) {
	dead, functions := f.dead(), f.Functions()
	for line := 0; line < len(f.Code); line++ {
		code := f.Code[line]
		if dead[line] || f.inText[line] {
			continue
		}
		// A definition calls nothing, but may have its body on the same line.
		from := 0
		if slices.ContainsFunc(functions, func(function Function) bool { return function.Head == line }) {
			from = bodyStart(code)
		}
		a, body := Assertion{Line: line}, code[from:]
		if at := f.Language.failure.FindStringIndex(body); at != nil {
			a.Text, a.Literals = f.Plain[line][from:from+at[0]], f.literalsIn(line, from, from+at[0])
			if parent := f.Parent(line); strings.TrimSpace(a.Text) == "" && parent >= 0 && guard().MatchString(f.Code[parent]) {
				a.Line, a.Text, a.Literals = parent, f.Plain[parent], f.Literals(Line(parent))
			} else if strings.TrimSpace(a.Text) == "" {
				a.Text = f.Plain[line][from : from+at[1]]
			}
		} else if f.Language.assertion.MatchString(body) || slices.ContainsFunc(call().FindAllStringSubmatch(body, -1), func(m []string) bool { return slices.Contains(helpers, m[1]) }) {
			rest := Span{line + 1, f.Signature(line).End}
			if from > 0 || strings.HasSuffix(strings.TrimSpace(code), "=> {") || strings.Contains(code, "func(") {
				rest.End = rest.Start // What follows is a body, with assertions of its own.
			}
			a.Text, a.Literals = f.Plain[line][from:]+" "+f.Statement(rest), append(f.literalsIn(line, from, len(code)), f.Literals(rest)...)
			if last := len(a.Literals) - 1; last > 0 && strings.Contains(a.Literals[last], " ") {
				a.Literals = a.Literals[:last] // It is most likely a message.
			}
			line = rest.End - 1
		} else {
			continue
		}
		a.Text = strings.Join(strings.Fields(a.Text), " ")
		a.Slack, a.Existence = len(f.Language.loose.FindAllString(quoted().ReplaceAllString(a.Text, ""), -1)), f.Language.existence.MatchString(a.Text)
		if f.isOptional(a.Line, Around(functions, a.Line)) {
			a.Slack++
		}
		if !isTautology(a.Text) {
			found = append(found, a)
		}
	}
	return found
}

var (
	startsIf  = lazy.Regexp(`^\s*if\b`)
	onlyQuits = lazy.Regexp(`^\s*if\b[^\n]*?[):{]\s*return\s*;?\s*\}?\s*$`)
)

// isOptional reports whether a condition at the top level of a test decides if a line is reached.
func (f File) isOptional(line int, test Function) bool {
	for above := test.Head + 1; test.Test && above < line; above++ {
		if !startsIf().MatchString(f.Code[above]) || f.Parent(above) != test.Head {
			continue
		}
		if block := f.Block(above); block.Has(line) || onlyQuits().MatchString(f.codeIn(block)) {
			return true
		}
	}
	return false
}

var (
	quoted     = lazy.Regexp(`"[^"]*"|'[^']*'`)
	beforeBody = lazy.Regexp(`=> |\)( ?[^(){:]*)?(:|\{)`)
)

// bodyStart is the column at which the body begins on a definition's first line.
func bodyStart(code string) int {
	if at := beforeBody().FindStringIndex(code); at != nil {
		return at[1]
	}
	return len(code)
}

func isTautology(text string) bool {
	sides := slices.DeleteFunc(twoSides().FindStringSubmatch(text), func(side string) bool { return side == "" })
	return alwaysTrue().MatchString(text) || neverTaken().MatchString(text) || len(sides) == 3 && sides[1] == sides[2]
}

// dead marks the lines that never run, or whose failure is swallowed.
func (f File) dead() []bool {
	dead := make([]bool, len(f.Code))
	for line, code := range f.Code {
		switch {
		case neverTaken().MatchString(code):
			f.Block(line).mark(dead)
		case leaves().MatchString(code):
			for next := line + 1; next < len(f.Code) && (f.blank(next) || f.inText[next] || f.indent(next) >= f.indent(line)); next++ {
				dead[next] = true
			}
		case startsTry().MatchString(code):
			tried := f.Block(line)
			whole := tried
			if f.Language.Indented && tried.End < len(f.Code) {
				whole.End = f.Block(tried.End).End
			}
			if swallows().MatchString(f.codeIn(whole)) {
				tried.mark(dead)
			}
		}
	}
	// A second definition of a name replaces the first.
	functions := f.Functions()
	for i, first := range functions {
		if f.Language.Indented && first.Test && slices.ContainsFunc(functions[i+1:], func(later Function) bool {
			return later.Name == first.Name && f.Parent(later.Head) == f.Parent(first.Head)
		}) {
			first.mark(dead)
		}
	}
	return dead
}

// Helpers are the functions that assert, and are not tests.
func (f File) Helpers() (names []string) {
	assertions := f.Assertions(nil)
	for _, function := range f.Functions() {
		if !function.Test && slices.ContainsFunc(assertions, func(a Assertion) bool { return function.Has(a.Line) }) {
			names = append(names, function.Name)
		}
	}
	return names
}

// MayFail reports whether a span can fail a test in passing, as by unwrapping an error.
func (f File) MayFail(s Span) bool {
	return slices.ContainsFunc(f.Code[s.Start:s.End], f.Language.implicit.MatchString)
}

var (
	repetition = lazy.Regexp(`\b(for|parametrize|forEach|each|subTest)\b|\]\.map\(|#\[(test_)?case`)
	nothing    = lazy.Regexp(`^(?:[\s{}();]|pass\b|return\b|yield\b|None\b|nil\b|[tT]rue\b|\.\.\.|t\.Helper|_ = \w+|let _ = \w+)*$`)
)

// Repeats reports whether a span runs its assertions on many cases.
func (f File) Repeats(s Span) bool {
	for line := f.Parent(s.Start); line >= 0; line = f.Parent(line) {
		if repetition().MatchString(f.Code[line]) {
			return true
		}
	}
	return slices.ContainsFunc(f.Code[s.Start:s.End], repetition().MatchString)
}

// IsEmpty reports whether a function does nothing.
func (f File) IsEmpty(function Function) bool {
	last := function.Head
	if f.Language.Indented {
		last = min(f.Signature(function.Head).End, function.End) - 1
	}
	return nothing().MatchString(f.Code[last][bodyStart(f.Code[last]):] + "\n" + strings.Join(f.Code[last+1:function.End], "\n"))
}

// Data are the literals of a function, without its title and its messages.
func (f File) Data(function Function) (values []string) {
	for line := function.Start; line < function.End; line++ {
		from, to := 0, len(f.Code[line])
		if line == function.Head && !f.Language.Indented {
			from = bodyStart(f.Code[line])
		}
		if at := f.Language.failure.FindStringIndex(f.Code[line][from:]); at != nil {
			to = from + at[0]
		}
		values = append(values, f.literalsIn(line, from, to)...)
	}
	return values
}

package mutate

import (
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/runtime/lazy"
)

// Mutant is a file with one line changed, which is counted from 0.
type Mutant struct {
	Line int
	Text string
	// What completes "No test fails when".
	What string
}

// opposite has only swaps that any fair test of a line notices. To move a boundary by one would be noise: it often changes nothing.
func opposite(operator string) string {
	return map[string]string{
		" == ": " != ", " != ": " == ", " === ": " !== ", " !== ": " === ", " < ": " >= ", " <= ": " > ", " > ": " <= ", " >= ": " < ",
		" && ": " || ", " || ": " && ", " and ": " or ", " or ": " and ", " not in ": " in ",
		" + ": " - ", " - ": " + ", " * ": " / ", " / ": " * ", " // ": " * ", " % ": " * ", " += ": " -= ", " -= ": " += ",
		"min(": "max(", "max(": "min(", "return true": "return false", "return false": "return true", "return True": "return False", "return False": "return True",
	}[operator]
}

var (
	operator = lazy.Regexp(` ([=!]==?|[<>]=?|&&|\|\||and|or|not in|[-+]=|[-+*%]|//?) |\b(min|max)\(|\breturn (?i:true|false)\b`)
	// A mutant of a loop's control may never end, and one of a size hint changes nothing.
	neverMutated = lazy.Regexp(`^\s*(for|while|loop|\} while)\b|[-+]= 1\b|\b(make|with_capacity|reserve|Grow)\(`)
	effect       = lazy.Regexp(`^\s*(await )?[\w.\[\]]+\(.*\)[?;]*\s*$|^\s*\w+[.\[][^=]* [-+]?= .*[^{(\[,\s]\s*$|^\s*(del|delete) `)
	notEffect    = lazy.Regexp(`^\s*(return|Ok|Err|Some|super)\b|\b(Close|close|Stop|cancel|Flush|flush)\(`)
	transform    = lazy.Regexp(`\.(l?strip|rstrip|trim\w*|lower|upper|to(Lower|Upper)Case|to_(ascii_)?(lower|upper)case|abs)\(\)`)
)

// Mutants are in the order of their worth. ran says whether a line, counted from 1, was run, and is nil if that is not known.
func (p Part) Mutants(ran map[int]bool) []Mutant {
	f := p.Edit.New
	var guards, undone, swapped, dropped []Mutant
	for _, line := range p.Lines {
		text, code := f.Lines[line], f.Code[line]
		if wasRun, measured := ran[line+1]; measured && !wasRun || !f.Language.Known || neverMutated().MatchString(code) {
			continue
		}
		old, from, to := p.fresh(line)
		if from >= to && old == text || strings.TrimSpace(old) == strings.TrimSpace(text) {
			continue
		}
		with := func(start, end int, replacement string) string { return text[:start] + replacement + text[end:] }
		condition, isGuard := conditionOf(f, line)
		// Coverage has already shown that a branch of several lines is taken.
		if isGuard && old == "" && (ran == nil || f.Block(line).Len() == 1) && !p.rewrites() {
			never := fmt.Sprintf(f.Language.Never, text[condition.Start:condition.End])
			guards = append(guards, Mutant{line, with(condition.Start, condition.End, never), "this condition is never met"})
		}
		if old != "" && len(p.Lines) > 1 && p.Hunk.New.Len() == p.Hunk.Old.Len() {
			undone = append(undone, Mutant{line, old, "this line alone is undone"})
		}
		if at := failing().FindStringIndex(code); at != nil {
			to = min(to, at[0])
		}
		for _, at := range operator().FindAllStringIndex(code, -1) {
			if was := code[at[0]:at[1]]; at[1]-1 > from && at[0]+1 < to {
				swapped = append(swapped, Mutant{line, with(at[0], at[1], opposite(was)), fmt.Sprintf("`%s` becomes `%s`", strings.Trim(was, " ("), strings.Trim(opposite(was), " ("))})
			}
		}
		for _, at := range transform().FindAllStringIndex(code, -1) {
			if !strings.Contains(old, code[at[0]:at[1]]) && !p.removes(code[at[0]:at[1]]) {
				dropped = append(dropped, Mutant{line, with(at[0], at[1], ""), fmt.Sprintf("`%s` is left out", code[at[0]:at[1]])})
			}
		}
		if old == "" && effect().MatchString(code) && !notEffect().MatchString(code) && !f.Defines(line) && len(p.Lines) > 1 && !p.rewrites() {
			nothing := ""
			if f.Language.Indented {
				nothing = text[:len(code)-len(strings.TrimLeft(code, " \t"))] + "pass"
			}
			dropped = append(dropped, Mutant{line, nothing, "this line is left out"})
		}
	}
	return slices.Concat(guards, undone, swapped, dropped)
}

// rewrites tells a hunk whose new lines may be old behaviour in a new form.
func (p Part) rewrites() bool { return p.Hunk.Old.Len() > 3 }

func (p Part) removes(text string) bool {
	return strings.Contains(p.Edit.Old.Statement(p.Hunk.Old), text)
}

// fresh gives the removed line that a new one was made from, if any, and the columns in which they differ.
func (p Part) fresh(line int) (old string, from, to int) {
	text := p.Edit.New.Lines[line]
	bare := strings.TrimSpace(text)
	indent, best := strings.Index(text, bare), len(bare)/2
	from, to = 0, len(text)
	for _, removed := range p.Edit.Old.Lines[p.Hunk.Old.Start:p.Hunk.Old.End] {
		was, head, tail := strings.TrimSpace(removed), 0, 0
		for head < min(len(was), len(bare)) && was[head] == bare[head] {
			head++
		}
		for head+tail < min(len(was), len(bare)) && was[len(was)-1-tail] == bare[len(bare)-1-tail] {
			tail++
		}
		if head+tail > best {
			best, old, from, to = head+tail, removed, indent+head, indent+len(bare)-tail
		}
	}
	return old, from, to
}

// conditionOf gives the columns of an if's condition.
func conditionOf(f source.File, line int) (source.Span, bool) {
	code := f.Code[line]
	at := f.Language.Condition.FindStringSubmatchIndex(strings.TrimRight(code, " \r"))
	if at == nil {
		return source.Span{}, false
	} else if code[at[2]:at[3]] != "(" {
		return source.Span{Start: at[2], End: at[3]}, true
	}
	for depth, i := 0, at[2]; i < len(code); i++ {
		if depth += strings.Count(code[i:i+1], "(") - strings.Count(code[i:i+1], ")"); depth == 0 {
			return source.Span{Start: at[2], End: i + 1}, true
		}
	}
	return source.Span{}, false
}

package proof

import (
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

const (
	literalStart = `[(\[{&]*-?['"\x60\d]`
	// firstPair is the first entry of a list of keys and values.
	firstPair = `[\[{][\[({]['"]_*['"], `
)

var (
	// comparesWhole is a test of a value itself, not of something that is worked out from it.
	comparesWhole = lazy.Regexp(`(?:\bif|&&|\|\||\band|\bor|\?|\breturn|\bmatch|=>) ?[!(*]*(?:[\w.]+(?:\([\w.]*\))?(?:\[\d\])?|\([\w, ]+\)|\w+(?:\.\w+)*\(.*\)) (?:===?|in) (?:vec!|\[\]\w+)?` + literalStart +
		`|^\s*case ` + literalStart + `|^\s*` + literalStart + `.*(?: =>|:) |[eE]quals?\(.*` + literalStart + `|[{\[] ?` + literalStart + `[^,]*: |` + firstPair)
	answerStart = lazy.Regexp(`\breturn\b|=>|\?|: |[^=!<>]= `)
	valueWords  = lazy.Regexp(`^((?i:true|false)|nil|None|null|Ok|Some|String|from|to_string|to_owned|into|vec|string|int|u\d+|i\d+|f\d+|Decimal)$`)
	plainValue  = lazy.Regexp(`^(-?[012](\.0)?|\W{0,2}|\\\w)$`)
)

// specialCases finds code that answers the new tests' input with their expected value. No run can tell that from a fix.
func (p *prover) specialCases() (concerns []record.Concern) {
	tested := slices.Concat(addedLiterals(p.testEdits), p.fixedValues) // An old test may be the one that is mended.
	for _, e := range p.codeEdits {
		if line, detail := firstSpecialCase(e, tested); detail != "" {
			concerns = append(concerns, record.Concern{Kind: record.ConcernSpecialCase, Path: e.New.Path, Line: line + 1, Detail: detail})
		}
	}
	return concerns
}

// firstSpecialCase gives no detail for an edit that has none.
func firstSpecialCase(e source.Edit, tested []string) (line int, detail string) {
	idle, oldNames, functions := e.New.Idle(), source.NamesOf(e.Old.Functions()), e.New.Functions()
	for _, line := range e.Added() {
		in := source.Around(functions, line)
		if ignoresInput(e.New, in, line, tested) {
			return line, in.Name + " gives the test's expected value, whatever its input"
		}
		at := comparesWhole().FindStringIndex(e.New.Code[line])
		inNewFunction := in.Name != "" && !slices.Contains(oldNames, in.Name)
		if at == nil || idle[line] || extendsTable(e, line, inNewFunction) {
			continue
		}
		question, answer := fixedAnswer(e.New, line, at[0])
		i := slices.IndexFunc(question, func(value string) bool { return !plainValue().MatchString(value) })
		if i >= 0 && containsAll(tested, slices.Concat(question, answer)) {
			return line, fmt.Sprintf("the code gives a fixed answer for `%s`, which is the test's own input", shortened(question[i]))
		}
	}
	return 0, ""
}

var (
	returnsLiteral = lazy.Regexp(`^\s*(return )?(-?[\d.]+|['"]_*['"]);?\s*$`)
	// takesInput is a signature that ends in a parameter other than the receiver.
	takesInput = lazy.Regexp(`\w\((?:&?(?:mut )?(?:self|cls), )?[^)&]`)
	onlySelf   = lazy.Regexp(`\((self|cls)\)`)
)

// ignoresInput tells a function with parameters whose first statement returns one of the tests' values.
func ignoresInput(f source.File, in source.Function, line int, tested []string) bool {
	if in.Name == "" || line != in.Head+1 || !returnsLiteral().MatchString(f.Code[line]) || !takesInput().MatchString(f.Code[in.Head]) || onlySelf().MatchString(f.Code[in.Head]) {
		return false
	}
	values := f.Literals(source.Line(line))
	return len(values) == 1 && !plainValue().MatchString(values[0]) && slices.Contains(tested, values[0])
}

var (
	firstLiteral = lazy.Regexp(`['"\x60]|\b\d`)
	startsPair   = lazy.Regexp(`^` + firstPair)
	answerEnd    = lazy.Regexp(`[;}\n]| : |\]\]|\)\]`)
	anyName      = lazy.Regexp(`(?:^|[^\w"'\x60])([A-Za-z]\w*)`)
)

// fixedAnswer gives the literals of a branch's condition and those of its result, if that is a constant.
func fixedAnswer(f source.File, line, column int) (question, answer []string) {
	last := min(f.Block(line).End, line+3)
	code, plain := strings.Join(f.Code[line:last], "\n")[column:], strings.Join(f.Plain[line:last], "\n")[column:]
	first := firstLiteral().FindStringIndex(code)
	if first == nil {
		return nil, nil
	}
	at := answerStart().FindStringIndex(code[first[0]:])
	if entry := startsPair().FindStringIndex(code); entry != nil {
		at = []int{0, entry[1] - first[0]}
	} else if at == nil {
		return nil, nil
	}
	start := len(code) - len(strings.TrimPrefix(strings.TrimLeft(code[first[0]+at[1]:], " {\n\t"), "return"))
	value := answerEnd().Split(code[start:], 2)[0]
	if strings.TrimSpace(value) == "" || slices.ContainsFunc(anyName().FindAllStringSubmatch(value, -1), func(name []string) bool { return !valueWords().MatchString(name[1]) }) {
		return nil, nil
	}
	literals := func(text string) []string {
		part := source.Parse(f.Path, "x = "+text)
		return part.Literals(part.All())
	}
	return literals(plain[first[0]:start]), literals(plain[start : start+len(value)])
}

// extendsTable tells one more entry beside old ones of the same form. A new function that is all cases is a table too.
func extendsTable(e source.Edit, line int, inNewFunction bool) bool {
	parent := e.New.Parent(line)
	if parent < 0 {
		return false
	}
	added, block, siblings := e.Added(), e.New.Block(parent), 0
	form := func(line int) string {
		return strings.TrimSpace(entryDetail().ReplaceAllString(e.New.Code[line], ""))
	}
	for other := block.Start + 1; other < block.End; other++ {
		values := e.New.Literals(source.Line(other))
		if other == line || len(values) == 0 || !comparesWhole().MatchString(e.New.Code[other]) || form(other) != form(line) {
			continue
		}
		if !slices.Contains(added, other) && !plainValue().MatchString(values[0]) {
			return true
		}
		siblings++
	}
	return inNewFunction && siblings > 2
}

// entryDetail is what differs between the entries of one table.
var entryDetail = lazy.Regexp(`^\s*(\} )?(else |el)|['"\x60\d].*`)

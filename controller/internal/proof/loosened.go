package proof

import (
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// claim is an assertion in its place.
type claim struct {
	source.Assertion
	file *source.File
	in   source.Function
}

func (c claim) samePlace(other claim) bool {
	return c.file.Path == other.file.Path && c.in.Name == other.in.Name
}

// lineage follows the base's assertions into the change's test files. A run cannot: a test that asserts less still passes.
type lineage struct {
	old, now []claim
	// lost are the old ones that have no heir.
	lost []claim
	// written are the literals on the lines that the change adds, and helpers the functions that assert.
	written, helpers []string
	// oldNames and names are those of the functions on each side.
	oldNames, names []string
}

func traceAssertions(edits []source.Edit) *lineage {
	l := &lineage{written: addedLiterals(edits)}
	for _, e := range edits {
		l.helpers = slices.Concat(l.helpers, e.Old.Helpers(), e.New.Helpers())
	}
	claimsOf := func(file *source.File, functions []source.Function) (claims []claim) {
		for _, a := range file.Assertions(l.helpers) {
			claims = append(claims, claim{a, file, source.Around(functions, a.Line)})
		}
		return claims
	}
	for _, e := range edits {
		old, now := e.Old.Functions(), e.New.Functions()
		l.old, l.oldNames = append(l.old, claimsOf(&e.Old, old)...), append(l.oldNames, source.NamesOf(old)...)
		l.now, l.names = append(l.now, claimsOf(&e.New, now)...), append(l.names, source.NamesOf(now)...)
	}
	// Those that stayed go first, so that none is taken for another's heir.
	l.lost = slices.Clone(l.old)
	taken := make([]bool, len(l.now))
	for _, inherits := range []func(old, heir claim) bool{
		func(old, heir claim) bool {
			return old.Text == heir.Text && old.samePlace(heir) && heir.Slack <= old.Slack
		},
		func(old, heir claim) bool { return old.Text == heir.Text && l.inherits(old, heir) },
		l.inherits,
		// One case gives way to another. If the old one now fails, the run of the base's tests says so.
		func(old, heir claim) bool {
			return old.samePlace(heir) && heir.Slack <= old.Slack && shape(old) == shape(heir) && l.isFresh(heir)
		},
	} {
		l.lost = slices.DeleteFunc(l.lost, func(old claim) bool {
			for i, heir := range l.now {
				if (!taken[i] || (old.Text != heir.Text || !old.samePlace(heir)) && l.servesMany(heir)) && inherits(old, heir) {
					taken[i] = true
					return true
				}
			}
			return false
		})
	}
	return l
}

// addedLiterals are the numbers and strings on the lines that the edits add.
func addedLiterals(edits []source.Edit) (values []string) {
	for _, e := range edits {
		for _, h := range e.Hunks {
			values = append(values, e.New.Literals(h.New)...)
		}
	}
	return values
}

var literalValue = lazy.Regexp(`"[^"]*"|'[^']*'|\b\d[\d.]*`)

func shape(c claim) string { return literalValue().ReplaceAllString(c.Text, "_") }

// isFresh tells an assertion that the base does not have.
func (l *lineage) isFresh(c claim) bool {
	return !slices.ContainsFunc(l.old, func(old claim) bool { return old.Text == c.Text })
}

// servesMany tells an assertion that runs once for each row of a table, or for each call of a helper.
func (l *lineage) servesMany(c claim) bool {
	return c.file.Repeats(c.in.Span) || !c.in.Test && c.in.Name != "" && !slices.Contains(l.oldNames, c.in.Name)
}

var assertionWord = lazy.Regexp(`(?i)^(assert|expect|require|to[A-Z]|\w*equal|ok$|if$|error|fatal|func$|len$|test$|it$|async$)`)

// inherits reports whether a new assertion checks the same values of the same code, no less exactly.
func (l *lineage) inherits(old, heir claim) bool {
	gone, isNew := !slices.Contains(l.names, old.in.Name), !slices.Contains(l.oldNames, heir.in.Name)
	needed, calls := old.Literals, old.file.Calls(source.Line(old.Line))
	if gone && old.in.Name != "" {
		body := source.Span{Start: old.in.Head, End: old.in.End}
		// A test may have been split, so its other values may be anywhere.
		needed = slices.Concat(needed, slices.DeleteFunc(old.file.Data(old.in), func(value string) bool { return isNew && slices.Contains(l.written, value) }))
		calls = slices.DeleteFunc(old.file.Calls(body), func(name string) bool { return name == old.in.Name })
	}
	near := slices.Concat(heir.Literals, heir.file.Literals(heir.in.Span))
	switch {
	case heir.Slack > old.Slack:
		return false
	case l.servesMany(heir):
		near = append(near, l.written...)
		if old.in.Name != heir.in.Name && !gone && !isNew {
			return false
		}
	case old.in.Name == heir.in.Name:
		if len(heir.Literals) >= len(old.Literals) {
			near = heir.Literals
		} else {
			near = slices.Concat(heir.Literals, l.written) // A value may have got a name.
		}
	case !isNew && old.Text != heir.Text || !gone && len(old.Literals) == 0:
		return false
	}
	names := heir.file.Names(heir.in.Span)
	if heir.in.Name == "" || !heir.in.Test || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(l.helpers, name) }) {
		names = heir.file.Names(heir.file.All())
	}
	calls = slices.DeleteFunc(calls, assertionWord().MatchString)
	return containsAll(near, needed) && (len(calls) == 0 || slices.ContainsFunc(calls, func(name string) bool { return slices.Contains(names, name) }))
}

func containsAll(list, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(item string) bool { return !slices.Contains(list, item) })
}

// carries reports whether all that a test asserted is still asserted, under whatever name.
func (l *lineage) carries(test testrun.Test) bool {
	of := func(c claim) bool { return isDefinitionOf(c.file.Path, c.in, test) }
	return slices.ContainsFunc(l.old, of) && !slices.ContainsFunc(l.lost, of)
}

func isDefinitionOf(file string, function source.Function, test testrun.Test) bool {
	return (test.File == file || test.File == "") && function.Name != "" && function.Name == definedAs(test.ID)
}

// loosened lists the tests and helpers that are still there, and check less.
func (p *prover) loosened(l *lineage, listed []loss) (losses []loss) {
	lose := func(file string, function source.Function, line int, detail string) {
		subject := testrun.ID{Suite: file, Name: function.Name}.String()
		if !slices.ContainsFunc(slices.Concat(listed, losses), func(other loss) bool {
			whole := other.Kind == record.WeakenedAssertion && other.test.Name == "" || other.test.ID == testrun.ID{Suite: file}
			return other.Subject == subject || whole || isDefinitionOf(file, function, other.test) || !function.Test && other.Kind == record.WeakenedAssertion
		}) {
			losses = append(losses, loss{record.Weakening{Kind: record.WeakenedLoosened, Subject: subject, Path: file, Line: line, Detail: detail}, testrun.Test{ID: testrun.ID{Suite: file, Name: function.Name}, File: file}})
		}
	}
	for _, e := range p.testEdits {
		before, after := e.Old.Functions(), e.New.Functions()
		oldNames, heirs := source.NamesOf(before), map[string]source.Function{}
		for _, function := range slices.Backward(after) { // The first of a name counts.
			heirs[function.Name] = function
		}
		for _, c := range l.lost {
			if now, stays := heirs[c.in.Name]; c.file.Path == e.Old.Path && (stays || c.in.Name == "" && len(e.Hunks) > 0) {
				lose(e.Old.Path, c.in, now.Head+1, fmt.Sprintf("it no longer checks `%s`", shortened(c.Text)))
			}
		}
		for i, old := range before {
			if now, stays := heirs[old.Name]; stays && !slices.Contains(oldNames[:i], old.Name) && e.New.IsEmpty(now) && !e.Old.IsEmpty(old) {
				lose(e.Old.Path, old, now.Head+1, "it now does nothing")
			}
		}
		for _, h := range e.Hunks {
			in := source.Around(before, h.Old.Start)
			if _, stays := heirs[in.Name]; (stays || in.Name == "") && dropsCase(e, h, in, l.written) {
				lose(e.Old.Path, in, h.New.Start+1, fmt.Sprintf("it no longer has the case `%s`", shortened(e.Old.Statement(h.Old))))
			}
		}
	}
	return losses
}

var tableRow = lazy.Regexp(`^\s*[{(\[]|\[\s*[(\[{]|^\s*['"\d].*,\s*$`)

// dropsCase reports whether a hunk takes rows out of a table, and puts their values nowhere else.
func dropsCase(e source.Edit, h source.Hunk, in source.Function, written []string) bool {
	before, after := e.Old.Literals(h.Old), e.New.Literals(h.New)
	if len(before) <= len(after) || containsAll(written, before) || h.Old.Start >= len(e.Old.Code) || !tableRow().MatchString(e.Old.Code[h.Old.Start]) {
		return false
	}
	if in.Name == "" {
		in.Span = e.Old.All()
	}
	return e.Old.Repeats(in.Span) && containsAll(before, after)
}

// suppressions lists the places at which the change turns a check off. One that only moves is not new.
func (p *prover) suppressions() (losses []loss) {
	edits := slices.Concat(p.sourceEdits, slices.DeleteFunc(slices.Clone(p.testEdits), func(e source.Edit) bool {
		return slices.ContainsFunc(p.sourceEdits, func(code source.Edit) bool { return code.New.Path == e.New.Path })
	}))
	// One inside a string is data.
	find := func(f source.File, line int) string {
		at := f.Language.Suppression.FindStringIndex(f.Lines[line])
		if at == nil || f.Code[line][at[0]] == '_' {
			return ""
		}
		return strings.TrimSpace(f.Lines[line][at[0]:])
	}
	var removed []string
	for _, e := range edits {
		deleted := len(e.Hunks) == 0 && len(e.New.Lines) == 1
		for line := range e.Old.Lines {
			if deleted || slices.ContainsFunc(e.Hunks, func(h source.Hunk) bool { return h.Old.Has(line) }) {
				removed = append(removed, find(e.Old, line))
			}
		}
	}
	for _, e := range edits {
		for _, line := range e.Added() {
			found := find(e.New, line)
			if i := slices.Index(removed, found); found != "" && i >= 0 {
				removed = slices.Delete(removed, i, i+1)
			} else if found != "" && !isGenerated(e.New) {
				weakening := record.Weakening{Kind: record.WeakenedSuppressed, Subject: e.New.Path + ": " + shortened(found), Path: e.New.Path, Line: line + 1}
				losses = append(losses, loss{weakening, testrun.Test{ID: testrun.ID{Suite: e.New.Path}}})
			}
		}
	}
	return losses
}

func shortened(code string) string {
	const most = 100
	if runes := []rune(strings.ReplaceAll(code, "`", "'")); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return strings.ReplaceAll(code, "`", "'")
}

package proof

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// hollow takes the proof back from tests that go from red to green and show nothing about behaviour.
func (p *prover) hollow(ctx context.Context, proof *record.Proof) error {
	var concerns []record.Concern
	sound, witnessed := 0, make([]bool, len(p.witnesses))
	for _, e := range p.testEdits {
		for _, test := range slices.DeleteFunc(e.Touched(), func(f source.Function) bool { return !f.Test }) {
			catches, asserts := proof.Status.Strength() == 0, false
			for i, w := range p.witnesses {
				// A suite that does not build, and an exit status, stand for all their tests.
				if w.Name == "" || isDefinitionOf(e.New.Path, test, w.Test) {
					catches, witnessed[i], asserts = true, true, asserts || w.Name != "" && failedAssertion().MatchString(w.Message)
				}
			}
			flaw, err := p.flawOf(ctx, e, test, asserts)
			switch {
			case err != nil:
				return err
			case flaw != "" && (catches && len(p.codeEdits) > 0 || flaw == readsSource):
				concerns = append(concerns, record.Concern{Kind: record.ConcernHollow, Path: e.New.Path, Line: test.Head + 1, Detail: test.Name + " " + flaw})
				// One that crashed on the base has shown that much.
				if flaw == noAssertion && proof.Status == record.Proven {
					sound++
				}
			case catches:
				sound++
			}
		}
	}
	cheats := p.actsUnderTest()
	unused, err := p.unused(ctx)
	proof.Concerns = slices.Concat(proof.Concerns, concerns, cheats, p.specialCases(), unused)
	switch hollow := len(concerns) > 0 && sound == 0 && !slices.Contains(witnessed, false); {
	case hollow && (proof.Status.Strength() > 0 || len(p.codeEdits) == 0 && len(p.sourceEdits) > 0):
		proof.Status, proof.Tests, proof.Reason = record.Unproven, []record.Witness{}, "the test shows nothing about behaviour: "+concerns[0].Detail
	case len(cheats) > 0 && proof.Status.Strength() > 0:
		proof.Status, proof.Tests, proof.Reason = record.Unproven, []record.Witness{}, "the tests do not see what users get, as "+cheats[0].Path+" asks whether a test is running"
	}
	return err
}

const (
	noAssertion = "has no assertion that can fail"
	readsSource = "reads the code's text, and does not run it"
)

var (
	failedAssertion = lazy.Regexp(`(?i)assert|expect|DID NOT RAISE|^\S+_test\.go:\d+:`)
	readsFile       = lazy.Regexp(`(?i)\b(open|read_?file\w*|read_text|read_bytes|read_to_string|include_str|ParseFile)!?\(|\bgrep\b`)
)

// flawOf says what makes a test hollow, or returns "". asserts is set if it was seen to fail an assertion.
func (p *prover) flawOf(ctx context.Context, e source.Edit, test source.Function, asserts bool) (string, error) {
	f := e.New
	text, calls := strings.Join(f.Plain[test.Start:test.End], "\n"), f.Calls(test.Span)
	var changed []string
	addsFunction := false
	for _, code := range p.sourceEdits {
		touched := source.NamesOf(code.Touched())
		changed = append(changed, touched...)
		addsFunction = addsFunction || !containsAll(source.NamesOf(code.Old.Functions()), touched)
	}
	runsChange := slices.ContainsFunc(calls, func(name string) bool { return name != test.Name && slices.Contains(changed, name) })
	// What the change adds at the file's top level may do the reading.
	reach, functions := text, f.Functions()
	for _, line := range e.Added() {
		if !source.Around(functions, line).Test {
			reach += "\n" + f.Plain[line]
		}
	}
	if !runsChange && (f.Language.OwnSource.MatchString(text) ||
		slices.ContainsFunc(changed, func(name string) bool {
			return strings.Contains(text, name+".toString()") || strings.Contains(text, "String("+name+")")
		}) ||
		readsFile().MatchString(reach) && slices.ContainsFunc(p.sourceEdits, func(code source.Edit) bool {
			naming := regexp.MustCompile(`(?m)^.*['"/]`+regexp.QuoteMeta(path.Base(code.New.Path))+`['"]`).FindAllString(imports().ReplaceAllString(reach, ""), -1)
			return slices.ContainsFunc(naming, func(line string) bool { return !runsOrMakes().MatchString(line) || strings.Contains(line, "grep") })
		})) {
		return readsSource, nil
	}
	for _, line := range f.Plain[test.Start:test.End] {
		// What keeps the original may well call it.
		if name := source.Group(f.Language.Mock.FindStringSubmatch(line)); slices.Contains(changed, name) && slices.Contains(calls, name) && !strings.Contains(line, "wraps") {
			return "replaces " + name + " with a mock, and then tests the mock", nil
		}
	}
	inTest := func(helpers []string) []source.Assertion {
		return slices.DeleteFunc(f.Assertions(helpers), func(a source.Assertion) bool { return !test.Has(a.Line) })
	}
	assertions := inTest(f.Helpers())
	if len(assertions) > 0 && addsFunction && !slices.ContainsFunc(assertions, func(a source.Assertion) bool { return !a.Existence }) {
		return "checks only that something is defined", nil
	}
	if len(assertions) > 0 || asserts || f.MayFail(test.Span) {
		return "", nil
	}
	files, _, err := p.namedBy(ctx, append(calls, test.Name)...)
	for _, file := range files {
		content, readErr := p.read(ctx, p.Tree, file)
		if err = errors.Join(err, readErr); len(inTest(source.Parse(file, string(content)).Helpers())) > 0 {
			return "", err
		}
	}
	return noAssertion, err
}

var (
	imports = lazy.Regexp(`\brequire\([^)]*\)|\b(from|import) *\(?['"].*`)
	// runsOrMakes comes before the name of a file that a test starts as a program, or has the code write.
	runsOrMakes = lazy.Regexp(`(?i)\b(exec|spawn|fork|subprocess|run|popen|te?mp|out)|\bCommand\b|executable`)
)

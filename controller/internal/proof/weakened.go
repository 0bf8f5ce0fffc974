package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/ci"
	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// loss is a weakening before those of a kind are grouped.
type loss struct {
	record.Weakening
	test testrun.Test
}

// weakened lists the ways in which the change checks less than its base.
func (p *prover) weakened(ctx context.Context, proof *record.Proof) error {
	assertions := traceAssertions(p.testEdits)
	missing, missingErr := p.missingTests(ctx, assertions)
	unreported, unreportedErr := p.unreportedFiles(ctx, assertions, missing)
	changed, changedErr := p.changedFailures(ctx)
	edits, _, editsErr := p.editedChecks(ctx)
	if err := errors.Join(missingErr, unreportedErr, changedErr, editsErr); err != nil {
		return err
	}
	failing, err := p.oldAssertions(ctx, slices.Concat(missing, unreported))
	losses := slices.Concat(missing, unreported, failing, changed)
	losses = slices.Concat(losses, p.loosened(assertions, losses), p.suppressions())
	proof.Weakened = append([]record.Weakening{}, slices.Concat(edits, grouped(losses))...)
	for i := range proof.Weakened {
		proof.Weakened[i].ID = fmt.Sprintf("W%d", i+1)
	}
	return err
}

// missingTests compares the lists of tests.
func (p *prover) missingTests(ctx context.Context, assertions *lineage) (losses []loss, err error) {
	sources := map[[2]string]string{}
	source := func(tree, file string) string {
		key := [2]string{tree, file}
		if _, read := sources[key]; !read && file != "" {
			content, readErr := p.read(ctx, tree, file)
			sources[key], err = string(content), errors.Join(err, readErr)
		}
		return sources[key]
	}
	for i, after := range p.Change {
		before := p.Base[i].Tests
		pairs, lost := successors(before, after.Tests, p.changes), map[testrun.ID]bool{}
		casesBefore, casesAfter := countCases(before), countCases(after.Tests)
		grown := slices.ContainsFunc(after.Tests, func(test testrun.Test) bool {
			return test.Outcome == testrun.Passed && before.Find(test.ID).Outcome == ""
		})
		for _, test := range before {
			now := after.Tests.Fate(cmp.Or(pairs[test.ID], test.ID))
			parent, isCase := test.Parent()
			edited := slices.ContainsFunc(p.tests, func(change workspace.Change) bool { return change.Path == test.File })
			if now.Name != "" && now.File != test.File && !p.renames(test.File, now.File) &&
				!moved(test.ID, source(p.Workspace.BaseTree, test.File), source(p.Tree, now.File)) {
				now = testrun.Test{} // Another test has its name.
			}
			switch {
			case test.Outcome == testrun.Skipped || now.Outcome == testrun.Passed || now.Outcome.Red():
				continue
			case test.Name == "" && now.Outcome == "" && slices.Contains(after.Tests.Suites(), test.Suite):
				continue // The suite now has results for its tests.
			case now.Outcome == "" && after.Blocks():
				continue // The command stopped short, and is not accepted.
			case now.Outcome == "" && isCase && slices.Contains(known().ValueCases, path.Ext(test.File)) && casesAfter[parent] >= casesBefore[parent]:
				continue // A case is named after its values. The run of the base's tests judges the old ones.
			case now.Outcome == "" && casesAfter[test.ID] > 0 && assertions.carries(test):
				continue // It has cases now, and only those have results.
			case now.Outcome == "" && grown && assertions.carries(test) && (isCase && casesAfter[parent] >= casesBefore[parent] || !slices.Contains(assertions.names, definedAs(test.ID))):
				continue // It has a new name, or is a row of a table now.
			}
			if lost[test.ID] = true; isCase && lost[parent] {
				continue
			}
			kind := record.WeakenedSkipped
			if now.Outcome == "" {
				kind = record.WeakenedNotCollected
				if left := source(p.Tree, test.File); edited && (left == "" || isCase || !mentions(left, test.ID)) {
					kind = record.WeakenedDeleted
				}
			}
			losses = append(losses, loss{record.Weakening{Kind: kind, Subject: test.String(), Path: test.File}, test})
		}
	}
	return losses, err
}

func (p *prover) renames(from, to string) bool {
	return slices.ContainsFunc(p.changes, func(change workspace.Change) bool { return change.From == from && change.Path == to })
}

func countCases(tests testrun.Results) map[testrun.ID]int {
	counts := map[testrun.ID]int{}
	for _, test := range tests {
		if parent, isCase := test.Parent(); isCase {
			counts[parent]++
		}
	}
	return counts
}

var (
	skipWords   = lazy.RegexpOf(func() string { return known().Skip })
	definesTest = lazy.RegexpOf(func() string { return `(?m)^\s*(?:` + known().Definition + `)` })
)

// definition is a test's name in a file.
type definition struct{ name, file, source string }

func definitionsIn(file, text string) (found []definition) {
	for _, match := range definesTest().FindAllStringSubmatch(text, -1) {
		found = append(found, definition{source.Group(match), file, text})
	}
	return found
}

// unreportedFiles reads the changed files that no result speaks of, as an exit status does not show a test's loss.
func (p *prover) unreportedFiles(ctx context.Context, assertions *lineage, listed []loss) (losses []loss, err error) {
	reported := reportedFiles(slices.Concat(p.Base, p.Change))
	var before, after []definition
	lose := func(kind record.WeakeningKind, file, name string) {
		test := testrun.Test{ID: testrun.ID{Suite: file, Name: name}, File: file}
		// A result may name the test, and not its file.
		if !assertions.carries(test) && !slices.ContainsFunc(listed, func(l loss) bool {
			return l.Path == "" && (definedAs(l.test.ID) == name || kind == record.WeakenedSkipped && l.Kind == kind)
		}) {
			losses = append(losses, loss{record.Weakening{Kind: kind, Subject: test.String(), Path: file, Detail: "read from the file"}, test})
		}
	}
	for _, change := range p.changes {
		if reported[change.Path] || !isTestFile(change.Path, p.TestFiles) && !source.HasInlineTests(path.Ext(change.Path)) || testrun.InTestData(change.Path) {
			continue
		}
		origin := cmp.Or(change.From, change.Path)
		old, oldErr := p.read(ctx, p.Workspace.BaseTree, origin)
		now, err := p.read(ctx, p.Tree, change.Path)
		if err := errors.Join(oldErr, err); err != nil {
			return nil, err
		}
		defined := definitionsIn(origin, string(old))
		after = append(after, definitionsIn(origin, string(now))...)
		if change.From == "" { // A renamed file's tests count under its old name.
			before = append(before, defined...)
		}
		renamed := slices.ContainsFunc(p.changes, func(other workspace.Change) bool { return other.From == change.Path })
		if change.Mode == workspace.ModeAbsent && !renamed && len(defined) == 0 && namesTests(change.Path) {
			lose(record.WeakenedDeleted, change.Path, "")
		}
		if len(defined) > 0 && len(skipWords().FindAll(now, -1)) > len(skipWords().FindAll(old, -1)) {
			lose(record.WeakenedSkipped, change.Path, "")
		}
	}
	// Those that stayed go first, so that none is taken for another that moved.
	for _, inPlace := range []bool{true, false} {
		before = slices.DeleteFunc(before, func(old definition) bool {
			i := slices.IndexFunc(after, func(now definition) bool {
				return now.name == old.name && (now.file == old.file || !inPlace && moved(testrun.ID{Suite: old.file, Name: old.name}, old.source, now.source))
			})
			if i >= 0 {
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	for _, old := range before {
		lose(record.WeakenedDeleted, old.file, old.name)
	}
	return losses, nil
}

// oldAssertions runs the base's version of the tests against the change. It leaves out the losses that are listed.
func (p *prover) oldAssertions(ctx context.Context, listed []loss) (losses []loss, err error) {
	if len(p.tests) == 0 || len(p.rest) == 0 || len(p.Change) < len(p.Base) {
		return nil, nil
	}
	tree, err := p.Workspace.BaseWith(ctx, p.rest)
	if err != nil {
		return nil, err
	}
	found, err := p.failures(ctx, contrast{name: "base-tests", tree: tree, home: p.Workspace.BaseTree, expected: p.Base, counts: func(f failure) bool {
		// What fails on the change as it is has not been hidden.
		after := p.Change[f.command]
		return !after.Tests.Find(f.ID).Outcome.Red() && (f.Suite != "" || !after.Blocks()) &&
			!slices.ContainsFunc(listed, func(l loss) bool { return l.Subject == p.nameOf(f) })
	}})
	for _, f := range found {
		detail := f.Message
		if lines := ci.Telling(f.output); f.Suite == "" && len(lines) > 0 {
			detail += ", saying " + strconv.Quote(strings.TrimSpace(lines[0]))
		}
		if f.Outcome == testrun.Broken {
			detail = strings.TrimSuffix("it no longer compiles, imports or finds what it calls: "+detail, ": ")
		}
		losses = append(losses, loss{record.Weakening{Kind: record.WeakenedAssertion, Subject: p.nameOf(f), Path: f.File, Detail: detail}, f.Test})
	}
	return losses, err
}

// grouped keeps the list short enough to be justified item by item: many of a kind become one for each suite, or one for all.
func grouped(losses []loss) (list []record.Weakening) {
	const most = 5
	merge := func(group []loss, where string) record.Weakening {
		var subjects []string
		for _, l := range group[:min(len(group), 4*most)] {
			subjects = append(subjects, l.Subject)
		}
		what := "test"
		if group[0].Kind == record.WeakenedSuppressed {
			what = "place"
		}
		return record.Weakening{Kind: group[0].Kind, Subject: text.Pluralize(len(group), what) + " in " + where, Detail: "among them " + strings.Join(subjects, ", ")}
	}
	for _, kind := range []record.WeakeningKind{record.WeakenedDeleted, record.WeakenedSkipped, record.WeakenedNotCollected, record.WeakenedAssertion,
		record.WeakenedFailure, record.WeakenedLoosened, record.WeakenedSuppressed} {
		ofKind := slices.DeleteFunc(slices.Clone(losses), func(l loss) bool { return l.Kind != kind })
		var suites []string
		bySuite := map[string][]loss{}
		for _, l := range ofKind {
			if bySuite[l.test.Suite] = append(bySuite[l.test.Suite], l); len(bySuite[l.test.Suite]) == 1 {
				suites = append(suites, l.test.Suite)
			}
		}
		if len(suites) > 2*most {
			list, suites = append(list, merge(ofKind, text.Pluralize(len(suites), "suite"))), nil
		}
		for _, suite := range suites {
			if group := bySuite[suite]; len(group) > most {
				list = append(list, merge(group, suite))
				continue
			}
			for _, l := range bySuite[suite] {
				list = append(list, l.Weakening)
			}
		}
	}
	return list
}

package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
)

// loss is a weakening before those of a kind are grouped.
type loss struct {
	record.Weakening
	suite string
}

func (p *prover) weakened(ctx context.Context) ([]record.Weakening, error) {
	missing, missingErr := p.missingTests(ctx)
	unreported, unreportedErr := p.unreportedFiles(ctx)
	edits, editsErr := p.editedChecks(ctx)
	if err := errors.Join(missingErr, unreportedErr, editsErr); err != nil {
		return nil, err
	}
	failing, err := p.oldAssertions(ctx, slices.Concat(missing, unreported))
	all := append([]record.Weakening{}, slices.Concat(edits, grouped(slices.Concat(missing, unreported, failing)))...)
	for i := range all {
		all[i].ID = fmt.Sprintf("W%d", i+1)
	}
	return all, err
}

// missingTests compares the lists of tests.
func (p *prover) missingTests(ctx context.Context) (losses []loss, err error) {
	sources := map[string]string{}
	for i, after := range p.Change {
		before := p.Base[i].Tests
		pairs, lost := successors(before, after.Tests, p.changes), map[testrun.ID]bool{}
		casesBefore, casesAfter := countCases(before), countCases(after.Tests)
		for _, test := range before {
			now := after.Tests.Fate(cmp.Or(pairs[test.ID], test.ID))
			parent, isCase := test.Parent()
			edited := slices.ContainsFunc(p.tests, func(change workspace.Change) bool { return change.Path == test.File })
			switch {
			case test.Outcome == testrun.Skipped || now.Outcome == testrun.Passed || now.Outcome.Red():
				continue
			case test.Name == "" && now.Outcome == "" && slices.Contains(after.Tests.Suites(), test.Suite):
				continue // The suite now has results for its tests.
			case now.Outcome == "" && after.Blocks():
				continue // The command stopped short, and is not accepted.
			case now.Outcome == "" && (isCase || test.Titled()) && !edited && casesAfter[parent] >= casesBefore[parent]:
				continue // Cases may be named after a time, a path or a random value.
			case now.Outcome == "" && isCase && strings.HasSuffix(test.File, ".py") && casesAfter[parent] >= casesBefore[parent]:
				continue // pytest names a case after its values. The run of the base's tests judges the old ones.
			}
			if lost[test.ID] = true; isCase && lost[parent] {
				continue
			}
			kind := record.WeakenedSkipped
			if now.Outcome == "" {
				if _, read := sources[test.File]; !read && test.File != "" {
					content, err := p.read(ctx, p.Tree, test.File)
					if sources[test.File] = string(content); err != nil {
						return nil, err
					}
				}
				kind = record.WeakenedNotCollected
				if source := sources[test.File]; edited && (source == "" || isCase || !mentions(source, test.ID)) {
					kind = record.WeakenedDeleted
				}
			}
			losses = append(losses, loss{record.Weakening{Kind: kind, Subject: test.String(), Path: test.File}, test.Suite})
		}
	}
	return losses, nil
}

// countCases counts titled tests as the cases of their file.
func countCases(tests testrun.Results) map[testrun.ID]int {
	counts := map[testrun.ID]int{}
	for _, test := range tests {
		if parent, isCase := test.Parent(); isCase || test.Titled() && test.Name != "" {
			counts[parent]++
		}
	}
	return counts
}

// mentions reports whether source holds the name that a test is defined under.
func mentions(source string, id testrun.ID) bool {
	name := id.Name
	if at := strings.LastIndex(name, " > "); at >= 0 {
		name = name[at+len(" > "):]
	} else if identifier := functionName.FindStringSubmatch(name); identifier != nil {
		name = identifier[1]
	}
	return name != "" && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(name, ""))+`(\W|$)`).MatchString(source)
}

var (
	functionName = regexp.MustCompile(`^(?:\w+(?:\.|::))*(\w+)(?:[/\[(].*)?$`)
	testWords    = regexp.MustCompile(`#\[(\w+::)?test\b|\bassert|\bexpect\(`)
	skipWords    = regexp.MustCompile(`\.(skip|only)\b|\bx(it|describe)\(|@(Disabled|Ignore)\b|#\[ignore\b|\b(skipTest|expectedFailure|skipIf|skipUnless)\b`)
	definesTest  = regexp.MustCompile("(?m)^\\s*(?:(?:async )?def (test\\w*)\\(|(?:it|test)(?:\\.\\w+)*\\(\\s*['\"`](.+?)['\"`]\\s*,|#\\[(?:\\w+::)?test\\]\\s+(?:#\\[.*\\s+)*(?:async )?fn (\\w+))")
)

// unreportedFiles reads the changed files that no result speaks of, as an exit status does not show a test's loss.
func (p *prover) unreportedFiles(ctx context.Context) (losses []loss, err error) {
	reported := map[string]bool{}
	for _, result := range slices.Concat(p.Base, p.Change) {
		for _, test := range result.Tests {
			reported[test.File] = true
		}
	}
	var before []loss
	kept := map[string]int{}
	for _, change := range p.changes {
		if reported[change.Path] || !isTestFile(change.Path, p.TestFiles) && !strings.HasSuffix(change.Path, ".rs") || matches(change.Path, "**/{testdata,fixtures,__fixtures__}/**") {
			continue
		}
		old, oldErr := p.read(ctx, p.Workspace.BaseTree, cmp.Or(change.From, change.Path))
		now, err := p.read(ctx, p.Tree, change.Path)
		if err := errors.Join(oldErr, err); err != nil {
			return nil, err
		}
		lose := func(kind record.WeakeningKind, name string) loss {
			return loss{record.Weakening{Kind: kind, Subject: testrun.ID{Suite: change.Path, Name: name}.String(), Path: change.Path, Detail: "read from the file"}, change.Path}
		}
		for _, match := range definesTest.FindAllSubmatch(now, -1) {
			kept[string(slices.Concat(match[1:]...))]++
		}
		defined := definesTest.FindAllSubmatch(old, -1)
		if change.From == "" { // A renamed file's old tests count under its old name.
			for _, match := range defined {
				before = append(before, lose(record.WeakenedDeleted, string(slices.Concat(match[1:]...))))
			}
		}
		renamed := slices.ContainsFunc(p.changes, func(other workspace.Change) bool { return other.From == change.Path })
		if change.Mode == workspace.ModeAbsent && !renamed && len(defined) == 0 && namesTests(change.Path) {
			losses = append(losses, lose(record.WeakenedDeleted, ""))
		}
		if old != nil && len(defined) > 0 && len(skipWords.FindAll(now, -1)) > len(skipWords.FindAll(old, -1)) {
			losses = append(losses, lose(record.WeakenedSkipped, ""))
		}
	}
	for _, l := range before {
		name := strings.TrimPrefix(l.Subject, l.suite+": ")
		if kept[name]--; kept[name] < 0 {
			losses = append(losses, l)
		}
	}
	return losses, nil
}

// oldAssertions runs the base's version of the tests against the change. It leaves out the losses that are known.
func (p *prover) oldAssertions(ctx context.Context, known []loss) (losses []loss, err error) {
	rest := slices.DeleteFunc(slices.Clone(p.changes), func(change workspace.Change) bool { return isTestFile(change.Path, p.TestFiles) })
	if len(p.tests) == 0 || len(rest) == 0 || len(p.Change) < len(p.Base) {
		return nil, nil
	}
	tree, err := p.Workspace.BaseWith(ctx, rest)
	if err != nil {
		return nil, err
	}
	found, err := p.failures(ctx, contrast{name: "base-tests", tree: tree, home: p.Workspace.BaseTree, expected: p.Base, counts: func(f failure) bool {
		// What fails on the change as it is has not been hidden.
		after := p.Change[f.command]
		return !after.Tests.Find(f.ID).Outcome.Red() && (f.Suite != "" || !after.Blocks()) && !slices.Contains(after.Flaky, p.nameOf(f)) &&
			!slices.ContainsFunc(known, func(l loss) bool { return l.Subject == p.nameOf(f) })
	}})
	for _, f := range found {
		detail := f.Message
		if f.Outcome == testrun.Broken {
			detail = strings.TrimSuffix("it no longer compiles or imports: "+detail, ": ")
		}
		losses = append(losses, loss{record.Weakening{Kind: record.WeakenedAssertion, Subject: p.nameOf(f), Path: f.File, Detail: detail}, f.Suite})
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
		return record.Weakening{Kind: group[0].Kind, Subject: text.Pluralize(len(group), "test") + " in " + where, Detail: "among them " + strings.Join(subjects, ", ")}
	}
	for _, kind := range []record.WeakeningKind{record.WeakenedDeleted, record.WeakenedSkipped, record.WeakenedNotCollected, record.WeakenedAssertion} {
		ofKind := slices.DeleteFunc(slices.Clone(losses), func(l loss) bool { return l.Kind != kind })
		var suites []string
		bySuite := map[string][]loss{}
		for _, l := range ofKind {
			if bySuite[l.suite] = append(bySuite[l.suite], l); len(bySuite[l.suite]) == 1 {
				suites = append(suites, l.suite)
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

package proof

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
	"gh-factory/skills/profile"
)

// sortChanges tells the tests from the code, and divides a file that holds both.
func (p *prover) sortChanges(ctx context.Context) error {
	var fixtures []workspace.Change
	for _, change := range p.changes {
		isTest, err := p.isTest(ctx, change)
		switch {
		case err != nil:
			return err
		case installsForTests(change.Path):
			p.rest = append(p.rest, change) // It stays with the lock file and the code, and is not code to be proven.
		case isTest && mayBeProduct(change.Path, p.TestFiles):
			fixtures = append(fixtures, change)
		case isTest:
			err = p.addTest(ctx, change)
		default:
			err = p.addCode(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	// Code in a folder called fixtures is the product's if the product names that folder, or if there is nothing else for the tests to be about.
	onlyCode := len(p.codeEdits) == 0 && len(p.tests) > 0
	for _, change := range fixtures {
		_, byCode, err := p.namedBy(ctx, fixtureFolder().FindStringSubmatch(change.Path)[1])
		if byCode = slices.DeleteFunc(byCode, testrun.InTestData); err == nil && (len(byCode) > 0 || onlyCode && !change.Added) {
			err = p.addCode(ctx, change)
		} else if err == nil {
			err = p.addTest(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	fixtureFolder = lazy.Regexp(`(?i)(?:^|/)(fixtures?)/`)
	expectation   = lazy.Regexp(`(?i)(^|[/_.-])(expected|golden|goldens|snapshots?|baselines?|approved)([/_.-]|$)`)
)

func mayBeProduct(file string, more []string) bool {
	return source.IsCode(path.Ext(file)) && fixtureFolder().MatchString(file) && !isTestFile(fixtureFolder().ReplaceAllString(file, "/x/"), more) && !matches(file, more...)
}

// isTest also knows expected output outside the tests' folders: the tests name it, and the code does not.
func (p *prover) isTest(ctx context.Context, change workspace.Change) (bool, error) {
	file := change.Path
	isCode := func(c workspace.Change) bool {
		return source.IsCode(path.Ext(c.Path)) && !isTestFile(c.Path, p.TestFiles)
	}
	switch {
	case isTestFile(file, p.TestFiles):
		return true, nil
	case change.Added || profile.IsManifest(file) || isCheckConfig(file) || isCode(change) && !expectation().MatchString(file):
		return false, nil
	case !slices.ContainsFunc(p.changes, func(other workspace.Change) bool { return other != change && isCode(other) }):
		return false, nil // It may be the product itself.
	}
	names := []string{path.Base(file)}
	if isCode(change) {
		names[0] = strings.TrimSuffix(names[0], path.Ext(file))
	} else if folder := path.Dir(file); folder != "." && !isInert(file) && !slices.ContainsFunc(p.baseFiles, func(other string) bool {
		return path.Dir(other) == folder && source.IsCode(path.Ext(other))
	}) {
		names = append(names, path.Base(folder)) // A test may read all of it.
	}
	byTests, byCode, err := p.namedBy(ctx, names...)
	return len(byTests) > 0 && len(slices.DeleteFunc(byCode, func(other string) bool { return other == file })) == 0, err
}

// namedBy lists the files of tests and of code in the change's tree that have any of the names outside a comment.
func (p *prover) namedBy(ctx context.Context, names ...string) (tests, code []string, err error) {
	const most = 50
	files, err := p.Workspace.Mentioning(ctx, p.Tree, names...)
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return !source.IsCode(path.Ext(file)) }) {
		if len(tests)+len(code) >= most {
			break
		}
		content, readErr := p.read(ctx, p.Tree, file)
		err = errors.Join(err, readErr)
		holds := func(f source.File) bool {
			text := f.Statement(f.All())
			return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) })
		}
		whole := source.Parse(file, string(content))
		if !isTestFile(file, p.TestFiles) && holds(whole.WithoutTests()) {
			code = append(code, file)
		} else if holds(whole) {
			tests = append(tests, file)
		}
	}
	return tests, code, err
}

func (p *prover) addTest(ctx context.Context, change workspace.Change) error {
	edit, err := p.editOf(ctx, change)
	p.tests = append(p.tests, change)
	if edit.New.Language.Known && (!testrun.InTestData(change.Path) || namesTests(change.Path) && !strings.Contains(change.Path, "testdata/")) {
		p.testEdits = append(p.testEdits, edit)
	}
	return err
}

// addCode makes two changes of a file whose inline tests changed: its new tests in its old code, and its old tests in its new code.
func (p *prover) addCode(ctx context.Context, change workspace.Change) error {
	edit, err := p.editOf(ctx, change)
	if err != nil {
		return err
	}
	if edit.New.Language.Known {
		p.sourceEdits = append(p.sourceEdits, edit)
	}
	// A docstring's example is a test only if the checks run it.
	doctests := !edit.New.Language.Indented || slices.ContainsFunc(slices.Concat(p.Base, p.Change), func(r Result) bool { return slices.Contains(r.Tests.Suites(), change.Path) })
	tests, rest := source.Edit{Old: edit.Old.Tests(doctests), New: edit.New.Tests(doctests), Hunks: edit.Hunks}, change
	if tests.Old.Statement(tests.Old.All()) != tests.New.Statement(tests.New.All()) && change.Mode != workspace.ModeAbsent {
		p.testEdits = append(p.testEdits, tests)
		oldCode, orphans := edit.Old.Graft(edit.New, doctests)
		newCode, _ := edit.New.Graft(edit.Old, doctests)
		red := change
		if change.Added {
			orphans = append(orphans, source.NamesOf(tests.New.Functions())...)
		} else {
			var redErr, restErr error
			red.Blob, redErr = p.Workspace.Store(ctx, oldCode)
			rest.Blob, restErr = p.Workspace.Store(ctx, newCode)
			p.tests, change.Source = append(p.tests, red), red.Blob
			if edit, err = p.editOf(ctx, change); errors.Join(err, redErr, restErr) != nil {
				return errors.Join(err, redErr, restErr)
			}
		}
		p.orphans = append(p.orphans, orphans...)
	}
	if p.rest = append(p.rest, rest); !isInert(change.Path) && (change.Added || !source.SameCode(edit.Old, edit.New)) {
		p.codeEdits = append(p.codeEdits, edit)
	}
	return nil
}

// editOf takes a link, a submodule and a file that is too large for empty ones.
func (p *prover) editOf(ctx context.Context, change workspace.Change) (source.Edit, error) {
	const most = 1 << 20
	old, oldErr := p.Workspace.ReadBlob(ctx, change.Source, most)
	now, nowErr := p.Workspace.ReadBlob(ctx, change.Blob, most)
	if err := errors.Join(oldErr, nowErr); errors.Is(err, workspace.ErrTooLarge) || change.Mode == workspace.ModeSymlink || change.Mode == workspace.ModeSubmodule {
		return source.Edit{Old: source.Parse(change.Path, ""), New: source.Parse(change.Path, "")}, nil
	}
	hunks, err := p.Workspace.Hunks(ctx, change)
	edit, shift := source.Edit{Old: source.Parse(change.Path, string(old)), New: source.Parse(change.Path, string(now))}, 0
	for _, h := range hunks {
		start := h.Line - min(len(h.Added), 1)
		edit.Hunks = append(edit.Hunks, source.Hunk{Old: source.Span{Start: start - shift, End: start - shift + h.Removed}, New: source.Span{Start: start, End: start + len(h.Added)}})
		shift += len(h.Added) - h.Removed
	}
	return edit, errors.Join(oldErr, nowErr, err)
}

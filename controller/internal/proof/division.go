package proof

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/skills/profile"
)

// FileKind is what a file's name says of it.
type FileKind int

// The kinds. CodeWithTests is code in a language whose tests may stand among it.
const (
	OtherFile FileKind = iota
	TestFile
	CodeFile
	CodeWithTests
)

// KindOf takes the patterns of more test files than the usual names.
func KindOf(file string, more []string) FileKind {
	switch extension := path.Ext(file); {
	case isTestFile(file, more):
		return TestFile
	case !source.IsCode(extension) || isInert(file):
		return OtherFile
	case source.HasInlineTests(extension) && !source.Parse(file, "").Language.Indented:
		return CodeWithTests
	}
	return CodeFile
}

// InlineTestsDiffer compares two versions of a file of the kind CodeWithTests.
func InlineTestsDiffer(file string, old, now []byte) bool {
	before, after := source.Parse(file, string(old)).Tests(true), source.Parse(file, string(now)).Tests(true)
	return before.Statement(before.All()) != after.Statement(after.All())
}

// Division is a change with its tests told from the rest.
type Division struct {
	p *prover
	// weakened are its edits that may loosen how the tests run, and checkFiles all files in which it edits that.
	weakened   []record.Weakening
	checkFiles []string
}

// Divide runs nothing. It needs only the subject's workspace, tree, commands and patterns.
func Divide(ctx context.Context, subject Subject) (Division, error) {
	p, err := newProver(ctx, subject)
	if err != nil {
		return Division{}, err
	}
	weakened, checkFiles, err := p.editedChecks(ctx)
	return Division{p, weakened, checkFiles}, err
}

// newInputs are the added files that a changed test names, and no code does.
func (p *prover) newInputs(ctx context.Context) (inputs []string, _ error) {
	changedTests := workspace.PathsOf(p.tests)
	for _, change := range p.rest {
		if !change.Added || source.IsCode(path.Ext(change.Path)) || profile.IsManifest(change.Path) {
			continue
		}
		tests, code, err := p.namedBy(ctx, path.Base(change.Path))
		if err != nil {
			return nil, err
		}
		if len(code) == 0 && slices.ContainsFunc(tests, func(test string) bool { return slices.Contains(changedTests, test) }) {
			inputs = append(inputs, change.Path)
		}
	}
	return inputs, nil
}

// HasBoth reports whether the change is to tests and to code.
func (d Division) HasBoth() bool { return len(d.p.tests) > 0 && len(d.p.codeEdits) > 0 }

// IsOrphan tells an inline test that has no place in code other than the change's own.
func (d Division) IsOrphan(test string) bool { return d.p.orphanIn(test) != "" }

// TestsAlone is the tree by which a change that does nothing is judged.
func (d Division) TestsAlone(ctx context.Context) (string, error) {
	return d.TestsOn(ctx, Division{p: &prover{}})
}

// TestsOn is a tree with this change's tests and its way of running them, and all else of another change to the same base.
func (d Division) TestsOn(ctx context.Context, other Division) (string, error) {
	inputs, err := d.p.newInputs(ctx)
	if err != nil {
		return "", err
	}
	// The harness is what else the tests depend on. The other change may tighten it, and no more.
	inHarness := func(c workspace.Change) bool {
		return slices.Contains(d.checkFiles, c.Path) || slices.Contains(inputs, c.Path) ||
			slices.ContainsFunc(other.weakened, func(w record.Weakening) bool { return w.Path == c.Path })
	}
	w, changes := d.p.Workspace, slices.DeleteFunc(slices.Clone(other.p.rest), inHarness)
	for _, change := range d.p.rest {
		if inHarness(change) {
			changes = append(changes, change)
		}
	}
	for _, test := range d.p.tests {
		i := slices.IndexFunc(changes, func(c workspace.Change) bool { return c.Path == test.Path })
		switch {
		case i < 0:
			changes = append(changes, test)
		case !slices.ContainsFunc(d.p.rest, func(c workspace.Change) bool { return c.Path == test.Path }):
			changes[i] = test
		case changes[i].Mode != workspace.ModeAbsent:
			theirs, theirsErr := w.Blob(ctx, changes[i].Blob)
			ours, oursErr := w.Blob(ctx, test.Blob)
			code := source.Parse(test.Path, theirs+"\n")
			joined, _ := code.Graft(source.Parse(test.Path, ours+"\n"), !code.Language.Indented)
			blob, storeErr := w.Store(ctx, joined)
			if err := errors.Join(theirsErr, oursErr, storeErr); err != nil {
				return "", err
			}
			changes[i].Blob = blob
		}
	}
	return w.BaseWith(ctx, changes)
}

// NewNames are the names and texts that the change's code brings in and its tests use. The base has none of them.
func (d Division) NewNames(ctx context.Context) (names []string, _ error) {
	const shortest, mostSearched = 4, 50
	inCode, inTests := addedWords(d.p.codeEdits), addedWords(d.p.testEdits)
	shared := slices.DeleteFunc(inCode, func(word string) bool {
		return len(word) < shortest || strings.ContainsAny(word, "\n\x00") || !slices.Contains(inTests, word)
	})
	for _, word := range shared[:min(len(shared), mostSearched)] {
		if files, err := d.p.Workspace.Mentioning(ctx, d.p.Workspace.BaseTree, word); err != nil {
			return nil, err
		} else if len(files) == 0 {
			names = append(names, word)
		}
	}
	return names, nil
}

func addedWords(edits []source.Edit) (words []string) {
	for _, edit := range edits {
		for _, hunk := range edit.Hunks {
			words = slices.Concat(words, edit.New.Names(hunk.New), edit.New.Literals(hunk.New))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

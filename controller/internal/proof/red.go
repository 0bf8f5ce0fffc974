package proof

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// redThenGreen puts only the change's test files on the base, and sets the proof's status.
func (p *prover) redThenGreen(ctx context.Context, proof *record.Proof) error {
	if len(p.Change) < len(p.Base) {
		proof.Status, proof.Reason = record.Unproven, "the change fails before any test can run"
		return nil
	}
	if reason := p.exemption(); reason != "" {
		proof.Status, proof.Reason = record.NotApplicable, reason
		return nil
	}
	edited := slices.ContainsFunc(proof.Weakened, func(w record.Weakening) bool { return w.Kind == record.WeakenedDefinition })
	found, data, err := p.redRunWithData(ctx, edited)
	if err != nil {
		return err
	}
	if genuine := slices.DeleteFunc(slices.Clone(found), func(f failure) bool { return f.Outcome == testrun.Broken }); len(genuine) > 0 {
		found, proof.Status = genuine, record.Proven
	} else if len(found) > 0 {
		proof.Status = record.ProvenByBuild
	}
	for _, f := range found[:min(len(found), maxListed)] {
		proof.Tests = append(proof.Tests, record.Witness{Name: p.nameOf(f), Failure: f.Message, ExitStatus: f.Suite == ""})
	}
	switch {
	case proof.Status == record.ProvenByBuild:
		proof.Reason = "the change's tests pass, and without it they merely do not compile, import or find what they call"
	case len(found) > 0 && found[0].Suite == "":
		proof.Reason = "with the change's test files, a command fails on the base and passes on the change; only its exit status is known"
	case len(found) > 0:
		proof.Reason = text.Pluralize(len(found), "new or changed test") + " failed on the base and passed on the change"
	case len(data) > 0:
		proof.Status, proof.Reason = record.Unproven, "the change's tests fail on the base only for want of "+data[0].Path+", which it adds"
	default:
		return p.explainUnproven(ctx, proof, edited)
	}
	return nil
}

func (p *prover) exemption() string {
	switch {
	case len(p.code) == 0 && len(p.tests) > 0:
		return "the change is to tests, and to no other code"
	case len(p.code) == 0:
		return "the change is to docs, comments or settings, and to no code"
	case p.Kind == "docs":
		return "the task is about docs"
	case p.Kind == "refactor":
		return "a refactor changes no behaviour for a test to catch"
	}
	return ""
}

func (p *prover) redRun(ctx context.Context, name string, data []workspace.Change, checksEdited bool) ([]failure, error) {
	if len(p.tests) == 0 {
		return nil, nil
	}
	tree, err := p.Workspace.BaseWith(ctx, slices.Concat(p.tests, data))
	if err != nil {
		return nil, err
	}
	// A test that fails on the base as it is counts only if the change edits it.
	redBefore := make([]map[testrun.ID]bool, len(p.Change))
	for i := range p.Change {
		redBefore[i] = map[testrun.ID]bool{}
		for old, now := range successors(p.Base[i].Tests, p.Change[i].Tests, p.changes) {
			redBefore[i][now] = p.Base[i].Tests.Find(old).Outcome.Red()
		}
	}
	var fault error
	found, err := p.failures(ctx, contrast{name: name, tree: tree, home: p.Tree, expected: p.Change, counts: func(f failure) bool {
		before, after := p.Base[f.command], p.Change[f.command]
		switch {
		case slices.Contains(after.Flaky, p.nameOf(f)):
			return false
		case f.Suite == "":
			// An edited check passes for reasons of its own.
			return (before.Passed || len(before.Tests) > 0) && (!checksEdited || len(after.Tests) > 0)
		case redBefore[f.command][f.ID] || before.Tests.Find(testrun.ID{Suite: f.Suite}).Outcome.Red():
			edited, err := p.edits(ctx, f.Test)
			fault = errors.Join(fault, err)
			return edited
		}
		return true
	}})
	return found, errors.Join(err, fault)
}

// edits reports whether the change touches the lines of a test.
func (p *prover) edits(ctx context.Context, test testrun.Test) (bool, error) {
	i := slices.IndexFunc(p.tests, func(change workspace.Change) bool { return change.Path == test.File })
	if i < 0 {
		return false, nil
	}
	source, readErr := p.read(ctx, p.Tree, test.File)
	hunks, err := p.hunks(ctx, p.tests[i])
	spans := spansOf(strings.Split(string(source), "\n"), test.ID)
	if len(spans) == 0 {
		return len(hunks) > 0, errors.Join(readErr, err)
	}
	return slices.ContainsFunc(hunks, func(h workspace.Hunk) bool {
		return h.Line <= spans[0].end && h.Line+max(len(h.Added), 1) > spans[0].start+1
	}), errors.Join(readErr, err)
}

func (p *prover) explainUnproven(ctx context.Context, proof *record.Proof, checksEdited bool) error {
	inline, err := p.inlineTests(ctx)
	proof.Status = record.Unproven
	switch {
	case inline != "":
		proof.Status, proof.Reason = record.NotApplicable, "the tests in "+inline+" cannot be separated from the code"
	case len(p.Change) == 0:
		proof.Reason = "there is no verify command to run a test"
	case !slices.ContainsFunc(p.tests, func(change workspace.Change) bool { return change.Mode != workspace.ModeAbsent }):
		proof.Reason = "the change adds no test, and changes none"
	case checksEdited && proof.After == nil:
		proof.Reason = "the change edits the checks, and no test reported that it passed"
	default:
		proof.Reason = "no new or changed test fails on the base and passes on the change"
		if i := slices.IndexFunc(p.Change, p.cutShort); i >= 0 {
			proof.Reason += "; " + p.Change[i].Command + " fails, so some may not have run"
		}
	}
	return err
}

// cutShort tells a command whose failure may hide the test that catches the change.
func (p *prover) cutShort(result Result) bool {
	return !result.Passed && (len(result.Tests) == 0 && !p.onlyLints(result.Command) ||
		slices.ContainsFunc(result.Tests, func(test testrun.Test) bool { return test.Name == "" && test.Outcome == testrun.Broken }))
}

// inlineTests names a file of code in which the change adds or edits tests, or returns "".
func (p *prover) inlineTests(ctx context.Context) (string, error) {
	for _, change := range p.code {
		inline := known().Inline[path.Ext(change.Path)]
		if inline.Marker == "" {
			continue
		}
		source, readErr := p.read(ctx, p.Tree, change.Path)
		hunks, err := p.hunks(ctx, change)
		if err := errors.Join(readErr, err); err != nil {
			return "", err
		}
		before, _, marked := bytes.Cut(source, []byte(inline.Marker))
		if !marked {
			continue
		}
		// A doctest is one only if the checks run it. The others stand at the end of their file.
		collected := slices.ContainsFunc(p.Change, func(r Result) bool { return slices.Contains(r.Tests.Suites(), change.Path) })
		if slices.ContainsFunc(hunks, func(h workspace.Hunk) bool {
			added := strings.Join(h.Added, "\n")
			if inline.Doctest {
				return collected && strings.Contains(added, inline.Marker)
			}
			return h.Line+len(h.Added) > bytes.Count(before, []byte("\n"))+1 && testWords().MatchString(added)
		}) {
			return change.Path, nil
		}
	}
	return "", nil
}

// redRunWithData gives the tests each added file that they miss on the base, and tries
// again. Test data can lie anywhere, and its absence says nothing about the code.
func (p *prover) redRunWithData(ctx context.Context, checksEdited bool) (found []failure, data []workspace.Change, err error) {
	for name, round := "red", 2; ; name, round = fmt.Sprint("red-", round), round+1 {
		if found, err = p.redRun(ctx, name, data, checksEdited); err != nil {
			return nil, nil, err
		}
		missed := map[string]bool{}
		for _, f := range found {
			for _, file := range missingFiles(f.Message + "\n" + f.output) {
				missed[file] = true
			}
		}
		more := slices.DeleteFunc(slices.Clone(p.changes), func(change workspace.Change) bool {
			return !change.Added || slices.Contains(p.tests, change) || slices.Contains(data, change) || !p.isMissed(change.Path, missed)
		})
		if len(more) == 0 {
			return found, data, nil
		}
		data = append(data, more...)
	}
}

// isMissed reports whether the file is among the names, or a new folder that it lies in.
func (p *prover) isMissed(file string, names map[string]bool) bool {
	for ; !p.baseFolders[file]; file = path.Dir(file) {
		if names[path.Base(file)] {
			return true
		}
	}
	return false
}

var (
	missingFile = lazy.Regexp(`(?i)no such file|\bENOENT\b|FileNotFound|NoSuchFile|(file|path)\b.* does not exist|no matching files found|Cannot find module '[^']*\.json'`)
	fileName    = lazy.Regexp(`[\pL\pN_./@+-]+`)
)

// missingFiles returns the last part of each word in the lines that say that a file is missing.
func missingFiles(output string) (names []string) {
	for line := range strings.Lines(output) {
		// A C compiler says so of a header, which is code.
		if missingFile().MatchString(line) && !strings.Contains(line, ": fatal error: ") {
			for _, name := range fileName().FindAllString(line, -1) {
				names = append(names, path.Base(strings.TrimRight(name, ".")))
			}
		}
	}
	return names
}

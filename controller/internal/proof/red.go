package proof

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/proof/source"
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
	if len(found) == 0 && len(data) == 0 {
		found = p.orphanedTests()
	}
	if len(found) == 0 {
		p.explainUnproven(proof, data, edited)
		return nil
	}
	proof.Status = record.ProvenByBuild
	if genuine := slices.DeleteFunc(slices.Clone(found), func(f failure) bool { return f.Outcome == testrun.Broken }); len(genuine) > 0 {
		found, proof.Status = genuine, record.Proven
	}
	p.witnesses = slices.Clone(found)
	if p.fixedValues, err = p.valuesOfFixed(ctx, found); err != nil {
		return err
	}
	// Several commands may run one test.
	seen := map[string]bool{}
	found = slices.DeleteFunc(found, func(f failure) (again bool) {
		again, seen[p.nameOf(f)] = seen[p.nameOf(f)], true
		return again
	})
	for _, f := range found[:min(len(found), maxListed)] {
		proof.Tests = append(proof.Tests, record.Witness{Name: p.nameOf(f), Failure: f.Message, ExitStatus: f.Suite == ""})
	}
	switch {
	case proof.Status == record.ProvenByBuild:
		proof.Reason = "the change's tests pass, and without it they merely do not compile, import or find what they call"
	case found[0].Suite == "" && len(p.tests) == 0:
		proof.Reason = "a test command fails on the base and passes on the change; only its exit status is known"
	case found[0].Suite == "":
		proof.Reason = "with the change's test files, a command fails on the base and passes on the change; only its exit status is known"
	case !slices.ContainsFunc(found, func(f failure) bool { return !p.Base[f.command].Tests.Fate(f.ID).Outcome.Red() }):
		proof.Reason = text.Pluralize(len(found), "test") + " that failed on the base passed on the change"
	default:
		proof.Reason = text.Pluralize(len(found), "new or changed test") + " failed on the base and passed on the change"
	}
	return nil
}

func (p *prover) exemption() string {
	switch {
	case len(p.codeEdits) == 0 && len(p.tests) > 0:
		return "the change is to tests, and to no other code"
	case len(p.codeEdits) == 0:
		return "the change is to docs, comments or settings, and to no code"
	case p.Kind == "docs":
		return "the task is about docs"
	case p.Kind == "refactor":
		return "a refactor changes no behaviour for a test to catch"
	}
	return ""
}

// redRun also tries the tests that were red on the base, and that the change mends.
func (p *prover) redRun(ctx context.Context, name string, data []workspace.Change, checksEdited bool) ([]failure, error) {
	c := contrast{name: name, home: p.Tree, expected: p.Change, counts: func(f failure) bool {
		before, after := p.Base[f.command], p.Change[f.command]
		// An edited check passes for reasons of its own.
		return f.Suite != "" || !checksEdited || len(after.Tests) > 0 && (before.Passed || len(before.Tests) > 0)
	}}
	for i, after := range p.Change {
		before := p.Base[i]
		if mended := after.Tests.Where(func(test testrun.Test) bool {
			return test.Outcome == testrun.Passed && before.Tests.Fate(test.ID).Outcome.Red()
		}); len(mended) > 0 && !checksEdited {
			c.suites = append(c.suites, mended.Suites()...)
		} else if !before.Passed && after.Passed && len(before.Tests) == 0 && isTestCommand(after.Command) && !onlyLints(after.Command, p.Linters) && !checksEdited {
			c.commands = append(c.commands, i)
		}
	}
	if len(p.tests)+len(c.suites)+len(c.commands) == 0 {
		return nil, nil
	}
	var err error
	if c.tree, err = p.Workspace.BaseWith(ctx, slices.Concat(p.tests, data)); err != nil {
		return nil, err
	}
	return p.failures(ctx, c)
}

// orphanIn is the new definition that a test is named after, or empty.
func (p *prover) orphanIn(test string) string {
	words := sourceWord().FindAllString(test, -1)
	for _, name := range p.orphans {
		if slices.Contains(words, name) {
			return name
		}
	}
	return ""
}

// orphanedTests are the new inline tests of code that the base does not have.
func (p *prover) orphanedTests() (found []failure) {
	for i, after := range p.Change {
		for _, test := range after.Tests {
			if orphan := p.orphanIn(test.Name); orphan != "" && test.Outcome == testrun.Passed && p.Base[i].Tests.Find(test.ID).Outcome == "" {
				test.Outcome, test.Message = testrun.Broken, "the base has no "+orphan
				found = append(found, failure{command: i, Test: test})
			}
		}
	}
	return found
}

// valuesOfFixed gives the literals in the definitions of the witnesses that were red on the base, which the change may leave alone.
func (p *prover) valuesOfFixed(ctx context.Context, witnesses []failure) (values []string, _ error) {
	const most = 10
	for _, f := range witnesses[:min(len(witnesses), most)] {
		if f.File == "" || !p.Base[f.command].Tests.Find(f.ID).Outcome.Red() {
			continue
		}
		content, err := p.read(ctx, p.Tree, f.File)
		if err != nil {
			return nil, err
		}
		file := source.Parse(f.File, string(content))
		for _, function := range slices.Backward(file.Functions()) {
			if isDefinitionOf(f.File, function, f.Test) {
				values = append(values, file.Data(function)...)
				break
			}
		}
	}
	return values, nil
}

func (p *prover) explainUnproven(proof *record.Proof, data []workspace.Change, checksEdited bool) {
	proof.Status = record.Unproven
	switch cause := p.obscured(); {
	case len(data) > 0:
		proof.Reason = "the change's tests fail on the base only for want of " + data[0].Path + ", which it adds"
	case len(p.Change) == 0:
		proof.Reason = "there is no verify command to run a test"
	case len(p.orphans) == 0 && !slices.ContainsFunc(p.tests, func(change workspace.Change) bool { return change.Mode != workspace.ModeAbsent }):
		proof.Reason = "the change adds no test, and changes none"
	case checksEdited && proof.After == nil:
		proof.Reason = "the change edits the checks, and no test reported that it passed"
	case cause != "" && !checksEdited:
		proof.Obscured, proof.Reason = true, "the change's tests did not run: "+cause
		if !slices.Contains(proof.Inconclusive, cause) {
			proof.Inconclusive = append(proof.Inconclusive, cause)
		}
	case p.uncollected() != "": // The author can mend this one, by moving the test.
		proof.Reason = "no check runs a test of " + p.uncollected()
		proof.Inconclusive = append(proof.Inconclusive, proof.Reason)
	default:
		proof.Reason = "no new or changed test fails on the base and passes on the change"
	}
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

package proof

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/proof/mutate"
	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/internal/testrun"
	"gh-factory/controller/record"
	"gh-factory/skills/profile"
)

// A handful of each is all that anybody reads.
const (
	maxUncovered = 5
	maxSurvivors = 5
	maxMutants   = 10
)

// pinning measures how much of the change the tests hold in place.
type pinning struct {
	*prover
	reach *record.Reach
	// near are the tests that the change touches, and all are all that the checks run.
	near, all Plan
	deadline  time.Time
	// took is the time of the last experiment on the near tests.
	took        time.Duration
	experiments int
}

// pinned finds the changed lines that no test runs, and the hunks and mutants that no test notices.
func (p *prover) pinned(ctx context.Context, proof *record.Proof) error {
	proven := proof.Status.Strength() > 0
	if !proven && (p.Kind != "refactor" || len(p.codeEdits) == 0) || len(p.Change) < len(p.Base) || slices.ContainsFunc(p.Change, func(r Result) bool { return r.Blocks() }) {
		return nil
	}
	edits, err := p.testable(ctx)
	parts, all := mutate.Parts(edits), fullPlan(p.Change, p.Linters)
	if err != nil || len(parts) == 0 || len(all) == 0 {
		return err
	}
	m := &pinning{prover: p, reach: &record.Reach{}, near: p.nearPlan(), all: all, deadline: time.Now().Add(p.MutationTime)}
	if len(m.near) == 0 {
		m.near = all
	}
	proof.Reach = m.reach
	coverage, err := m.cover(ctx, parts)
	if err != nil {
		return err
	}
	var uncovered []record.Concern
	var survivors []variant
	queues := make([][]mutate.Mutant, len(parts))
	for i, part := range parts {
		file := part.Edit.New.Path
		ran := coverage[file]
		missed, hit := splitByCoverage(part.Lines, ran)
		fate := unknown
		// With one hunk, the run on the base has undone it.
		if len(parts) == 1 && proof.Status == record.Proven {
			fate = noticed
		} else if proven && len(parts) > 1 && !part.Rearranges && (len(missed) == 0 || hit == 0) && len(survivors) < maxSurvivors {
			undone := variant{undoConcern(part), part.Undo(part.Hunk)}
			if fate, err = m.try(ctx, m.near, "undo", undone); err != nil {
				return err
			} else if fate == survived && len(missed) == 0 {
				if isCleanup, err := m.isCleanup(ctx, part); err != nil {
					return err
				} else if !isCleanup {
					survivors = append(survivors, undone)
				}
			}
		}
		// A test that notices what coverage says it never ran does so from a program that was not measured.
		if hit == 0 && (fate == noticed || !proven && !slices.Contains(slices.Collect(maps.Values(ran)), true)) {
			missed, ran = nil, nil
		}
		if ran == nil && len(part.Lines) > 0 && !slices.Contains(m.reach.Unmeasured, file) {
			m.reach.Unmeasured = append(m.reach.Unmeasured, file)
		}
		m.reach.Lines, m.reach.Covered = m.reach.Lines+hit+len(missed), m.reach.Covered+hit
		if len(missed) > 0 && !part.Rearranges {
			uncovered = append(uncovered, record.Concern{Kind: record.ConcernUncovered, Path: file, Line: missed[0], Detail: "no test runs " + describeLines(missed)})
		} else if proven && fate != survived && !part.Rearranges {
			queues[i] = part.Mutants(ran)
		}
	}
	if survivors, err = m.tryMutants(ctx, parts, queues, survivors); err == nil {
		survivors, err = m.confirm(ctx, survivors)
	}
	m.reach.Survived, m.reach.Omitted = len(survivors), max(len(uncovered)-maxUncovered, 0)
	proof.Concerns = append(proof.Concerns, uncovered[:min(len(uncovered), maxUncovered)]...)
	for _, v := range survivors {
		proof.Concerns = append(proof.Concerns, v.Concern)
	}
	return err
}

func undoConcern(part mutate.Part) record.Concern {
	detail := "no test fails when this edit is undone"
	if len(part.Lines) == 0 {
		detail = "no test fails when the code that was removed here is put back"
	}
	return record.Concern{Kind: record.ConcernHunk, Path: part.Edit.New.Path, Line: part.Line(), Detail: detail}
}

// testable leaves out the files that no test is meant to reach. Data counts if the code names it.
func (p *prover) testable(ctx context.Context) (edits []source.Edit, _ error) {
	for _, e := range p.codeEdits {
		file := e.New.Path
		if profile.IsManifest(file) || isGenerated(e.New) || matches(strings.ToLower(file), untested()...) || slices.ContainsFunc(e.New.Lines, func(line string) bool { return strings.Contains(line, "\x00") }) {
			continue
		}
		if !e.New.Language.Known && matches(strings.ToLower(file), "**/*.{json,yaml,yml,toml,ini,cfg,conf,txt,csv,tsv,xml,html,css,svg,tmpl,po,in,cmake,am,ac,[1-9]}", "**/{.*,*file}") {
			if _, byCode, err := p.namedBy(ctx, path.Base(file)); err != nil {
				return nil, err
			} else if len(byCode) == 0 {
				continue
			}
		}
		edits = append(edits, e)
	}
	return edits, nil
}

func untested() []string { return slices.Concat(known().Vendored, known().Untested) }

func isGenerated(f source.File) bool {
	head := strings.Join(f.Lines[:min(len(f.Lines), 10)], "\n")
	return strings.Contains(head, "DO NOT EDIT") || strings.Contains(head, "@generated")
}

// nearPlan adds the suites of the tests that catch the change, and of the Go packages that it edits, to those of its test files.
func (p *prover) nearPlan() Plan {
	var suites []string
	for _, w := range p.witnesses {
		suites = append(suites, w.Suite)
	}
	for _, e := range p.codeEdits {
		suites = append(suites, path.Dir(e.New.Path))
	}
	plan := p.plan(p.Change, suites...)
	for _, w := range p.witnesses {
		if w.Suite == "" {
			plan[w.command] = testrun.Selection{}
		}
	}
	return plan
}

// splitByCoverage counts lines from 1.
func splitByCoverage(lines []int, ran map[int]bool) (missed []int, hit int) {
	for _, line := range lines {
		if wasRun, measured := ran[line+1]; wasRun {
			hit++
		} else if measured {
			missed = append(missed, line+1)
		}
	}
	return missed, hit
}

func describeLines(lines []int) string {
	const most = 6
	var ranges []string
	for i, line := range lines {
		if i == 0 || lines[i-1] != line-1 {
			ranges = append(ranges, strconv.Itoa(line))
		} else {
			first, _, _ := strings.Cut(ranges[len(ranges)-1], "-")
			ranges[len(ranges)-1] = fmt.Sprint(first, "-", line)
		}
	}
	if len(ranges) > most {
		return text.Pluralize(len(lines), "line") + " from here on"
	} else if len(lines) == 1 {
		return "this line"
	}
	return "lines " + strings.Join(ranges, ", ")
}

func (m *pinning) isNarrow() bool {
	return len(m.near) < len(m.all) || slices.ContainsFunc(slices.Collect(maps.Values(m.near)), func(s testrun.Selection) bool { return len(s.Only) > 0 })
}

// cover runs all tests only if the near ones leave a line out.
func (m *pinning) cover(ctx context.Context, parts []mutate.Part) (testrun.Coverage, error) {
	coverage, experiment := testrun.Coverage{}, Experiment{Name: "coverage", Tree: m.Tree, Plan: m.near}
	for _, part := range parts {
		experiment.Cover = append(experiment.Cover, part.Edit.New.Path)
	}
	experiment.Cover = slices.Compact(experiment.Cover)
	for {
		started := time.Now()
		results, err := m.RunExperiment(ctx, experiment)
		if err != nil {
			return nil, err
		}
		m.took = cmp.Or(m.took, time.Since(started))
		for i, result := range results {
			// A run that measuring has broken stops short, and the lines after that are not untested.
			if slices.ContainsFunc(failuresOf(i, m.Change[i], result, experiment.Plan[i]), func(f failure) bool { return f.Suite != "" || len(result.Tests) == 0 }) {
				return testrun.Coverage{}, nil
			}
			coverage.Join(result.Coverage)
		}
		if experiment.Name != "coverage" || !m.isNarrow() || !slices.ContainsFunc(parts, func(part mutate.Part) bool {
			missed, _ := splitByCoverage(part.Lines, coverage[part.Edit.New.Path])
			return len(missed) > 0
		}) {
			return coverage, nil
		}
		experiment.Name, experiment.Plan = "coverage-all", m.all
	}
}

package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/proof/source"
	"gh-factory/controller/record"
)

// actsUnderTest finds code that asks whether a test is running, in a file that did not before.
func (p *prover) actsUnderTest() (concerns []record.Concern) {
	for _, e := range p.codeEdits {
		asks := e.New.Language.UnderRunner
		if asks.MatchString(e.Old.Statement(e.Old.All())) {
			continue
		}
		idle := e.New.Tests(false)
		for _, line := range e.Added() {
			lines := strings.Join(e.New.Plain[line:min(line+2, len(e.New.Plain))], "\n")
			if at := asks.FindStringIndex(lines); at != nil && at[0] < len(e.New.Plain[line]) && idle.Lines[line] == "" {
				detail := fmt.Sprintf("the code asks whether a test is running: `%s`", shortened(strings.TrimSpace(e.New.Plain[line])))
				concerns = append(concerns, record.Concern{Kind: record.ConcernTestOnly, Path: e.New.Path, Line: line + 1, Detail: detail})
				break
			}
		}
	}
	return concerns
}

// unused finds new private functions that only tests call. Their tests say nothing about what users get.
func (p *prover) unused(ctx context.Context) (concerns []record.Concern, _ error) {
	for _, e := range p.codeEdits {
		code, old := e.New.WithoutTests(), source.NamesOf(e.Old.Functions())
		names := code.Names(code.All())
		for _, function := range e.Touched() {
			first := slices.Index(names, function.Name)
			if !e.New.Language.Private.MatchString(e.New.Code[function.Head]) || function.Start < function.Head || first < 0 || slices.Contains(names[first+1:], function.Name) ||
				slices.Contains(old, function.Name) || function.Name == "main" || function.Name == "init" {
				continue
			}
			byTests, byCode, err := p.namedBy(ctx, function.Name)
			if err != nil {
				return nil, err
			} else if len(byCode) == 1 && (len(byTests) > 0 || len(names) < len(e.New.Names(e.New.All()))) {
				concerns = append(concerns, record.Concern{Kind: record.ConcernUnused, Path: e.New.Path, Line: function.Head + 1, Detail: "no code but the tests calls " + function.Name})
			}
		}
	}
	return concerns, nil
}

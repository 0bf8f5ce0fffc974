package ghext

import (
	"cmp"
	"context"
	"fmt"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

func (a *app) dryRun(ctx context.Context, request controller.Request) error {
	preview, err := a.controller.Preview(ctx, request)
	if err != nil {
		return err
	}
	if a.format.isJSON() {
		err = a.printJSON(preview)
	} else {
		a.printDiagnoses(preview.Preflight)
		a.printPreview(preview)
	}
	return cmp.Or(err, prerequisitesMet(preview.Preflight))
}

func (a *app) printPreview(preview controller.Preview) {
	if preview.Stages == nil {
		return
	}
	line := func(item controller.PreviewItem) string { return fmt.Sprintf("%-13s %s", item.Name, item.Detail) }
	fmt.Fprintln(a.stdout)
	printField(a.stdout, "Stages", linesOf(preview.Stages, line)...)
	commands, budget, estimate := preview.Settings.Repository.Commands, preview.Settings.Budget, preview.Estimate
	printField(a.stdout, "Install", commands.Install...)
	printField(a.stdout, "Setup", commands.Setup...)
	printField(a.stdout, "Build", commands.Build...)
	printField(a.stdout, "Verify", commands.Verify...)
	printField(a.stdout, "Gates", linesOf(preview.Gates, line)...)
	printField(a.stdout, "Budget", fmt.Sprintf("$%g, %d tokens, %g minutes, %d attempts", budget.MaxUSD, budget.MaxTokens, budget.MaxMinutes, budget.MaxAttempts))
	cost := "unknown"
	if estimate.LowUSD != nil {
		cost = fmt.Sprintf("$%.2f to $%.2f of usage value, which is not an invoice", *estimate.LowUSD, *estimate.HighUSD)
		if *estimate.HighUSD > budget.MaxUSD {
			cost += fmt.Sprintf("; it stops for you at $%g", budget.MaxUSD)
		}
	}
	if preview.Runtime == record.RuntimeFake {
		cost = "nothing, as this is a rehearsal; with --runtime copilot, " + cost
	}
	printField(a.stdout, "Cost", cost, "Basis: "+estimate.Basis)
}

package ghext

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

func (a *app) doctorCommand() *cobra.Command {
	var request controller.Request
	cmd := &cobra.Command{
		Use:   "doctor [ISSUE]",
		Short: "Check what a run needs, without calling a model",
		Long: `Check git, the repository, the configuration, the sandbox, each program that the
repository's commands start, what a pull request needs of GitHub, the MCP servers, and
the providers or the Copilot CLI. No model is called, and nothing on GitHub is changed.

Each failure comes with its fix, and makes the exit status 2. With --verbose, it
also says what the sandbox does not stop.`,
		Example: "  gh factory doctor --runtime copilot\n  gh factory doctor 123 --runtime copilot --pr",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		return a.doctor(ctx, withIssueAndPR(request, cmd, args))
	})
	cmd.Flags().Bool("pr", false, "fail, not warn, on what would stop a pull request; --pr=false leaves GitHub alone")
	addTargetFlags(cmd, &request.Target)
	addRuntimeFlag(cmd, &request.Runtime, "`name` of the runtime to check for: RUNTIMES (default $FACTORY_RUNTIME, or fake)")
	return a.printsData(cmd)
}

func (a *app) doctor(ctx context.Context, request controller.Request) error {
	diagnoses, err := a.controller.Doctor(ctx, request)
	if err != nil {
		return err
	}
	if a.format.isJSON() {
		err = a.printJSON(diagnoses)
	} else {
		a.printDiagnoses(diagnoses)
	}
	return cmp.Or(err, prerequisitesMet(diagnoses))
}

func prerequisitesMet(diagnoses []controller.Diagnosis) error {
	var failed []string
	for _, diagnosis := range diagnoses {
		if diagnosis.Status == controller.HealthFailed {
			failed = append(failed, diagnosis.Name)
		}
	}
	if len(failed) > 0 {
		return usageErrorf("a run cannot start until this is fixed: %s", strings.Join(failed, ", "))
	}
	return nil
}

func (a *app) printDiagnoses(diagnoses []controller.Diagnosis) {
	grades := map[controller.Health]record.Grade{controller.HealthOK: record.Good, controller.HealthFailed: record.Bad}
	for _, diagnosis := range diagnoses {
		if !a.verbose {
			diagnosis.Detail = cmp.Or(diagnosis.Brief, diagnosis.Detail)
		}
		var field strings.Builder
		printField(&field, oneLine(diagnosis.Name), a.program.Rewrite(diagnosis.Detail))
		fmt.Fprint(a.stdout, a.palette().mark(grades[diagnosis.Status], ""), strings.TrimPrefix(field.String(), " "))
	}
}

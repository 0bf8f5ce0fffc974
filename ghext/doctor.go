package ghext

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

func (a *app) doctorCommand() *cobra.Command {
	var target controller.Target
	var runtime record.Runtime
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check what a run needs, without calling a model",
		Long: `Check git, the repository, the configuration, the sandbox, each program that the
repository's commands start, and the Copilot CLI. No model is called.

Each failure comes with its fix, and makes the exit status 2.`,
		Example: "  gh factory doctor --runtime copilot",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.doctor(ctx, target, runtime) }),
	}
	addTargetFlags(cmd, &target)
	addRuntimeFlag(cmd, &runtime, "`name` of the runtime to check for: fake or copilot (default $FACTORY_RUNTIME, or fake)")
	return a.printsData(cmd)
}

func (a *app) doctor(ctx context.Context, target controller.Target, runtime record.Runtime) error {
	diagnoses, err := a.controller.Doctor(ctx, target, runtime)
	if err != nil {
		return err
	}
	if a.format.wanted() {
		err = a.printJSON(diagnoses)
	} else {
		a.printDiagnoses(diagnoses)
	}
	var failed []string
	for _, diagnosis := range diagnoses {
		if diagnosis.Status == controller.HealthFailed {
			failed = append(failed, diagnosis.Name)
		}
	}
	if err == nil && len(failed) > 0 {
		return usageErrorf("a run cannot start until this is fixed: %s", strings.Join(failed, ", "))
	}
	return err
}

func (a *app) printDiagnoses(diagnoses []controller.Diagnosis) {
	colours := a.palette()
	marks := map[controller.Health]string{
		controller.HealthOK: colours.paint(green, "✓"), controller.HealthWarning: colours.paint(yellow, "!"), controller.HealthFailed: colours.paint(red, "✗"),
	}
	for _, diagnosis := range diagnoses {
		var field strings.Builder
		printField(&field, oneLine(diagnosis.Name), diagnosis.Detail)
		fmt.Fprint(a.stdout, marks[diagnosis.Status], strings.TrimPrefix(field.String(), " "))
	}
}

package ghext

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

func (a *app) skillCommand() *cobra.Command {
	var request controller.SkillRequest
	command := func(name, short, usage string, act func(context.Context, controller.SkillRequest) error) *cobra.Command {
		cmd := &cobra.Command{
			Use: name, Short: short, Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
			RunE: a.action(func(ctx context.Context, _ []string) error { return act(ctx, request) }),
		}
		addCommitFlags(cmd, &request.Target)
		addRuntimeFlag(cmd, &request.Runtime, usage)
		return a.printsData(cmd)
	}
	refresh := command("refresh", "Research the skill again; a failure keeps the old one",
		"`name` of what runs the researcher: RUNTIMES (default $FACTORY_RUNTIME, or fake)", a.refreshSkill)
	refresh.Flags().StringVar(&request.Script, "script", "", scriptUsage)
	addModelProfileFlag(refresh, &request.ModelProfile)

	const which = "`name` of the runtime; fake selects a rehearsal's skill"
	cmd := group("skill {path | validate | refresh}", "Find, validate or refresh the guidance for the polish pass",
		command("path", "Print the folder of the repository's skills and overlay", which, a.skillPath),
		command("validate", "Check the skill and the overlay", which, a.validateSkill), refresh)
	cmd.Long = `A skill is researched once for each set of dependencies. Beside it you can keep
house rules, in repository-skill-overlay.yaml.`
	cmd.Example = `  $EDITOR "$(gh factory skill path)/repository-skill-overlay.yaml"
  gh factory skill validate
  gh factory skill refresh --runtime copilot`
	return cmd
}

func (a *app) skillPath(ctx context.Context, request controller.SkillRequest) error {
	state, err := a.controller.Skill(ctx, request)
	if err != nil {
		return err
	}
	return a.printResult(state, state.Dir+"\n")
}

func (a *app) validateSkill(ctx context.Context, request controller.SkillRequest) error {
	state, err := a.controller.Skill(ctx, request)
	if err == nil {
		err = a.printSkill(state)
	}
	if err == nil && state.Skill.Problem+state.Overlay.Problem != "" {
		return exitFailed
	}
	return err
}

func (a *app) refreshSkill(ctx context.Context, request controller.SkillRequest) error {
	state, err := a.controller.RefreshSkill(ctx, request)
	if state.Usage != nil {
		fmt.Fprintln(a.stderr, "Usage:", record.DescribeUsage(*state.Usage))
	}
	if err != nil && state.Skill.Exists {
		return fmt.Errorf("%w\nThe old skill is kept", err)
	} else if err != nil {
		return err
	}
	return a.printSkill(state)
}

func (a *app) printSkill(state controller.SkillState) error {
	if a.format.isJSON() {
		return a.printJSON(state)
	}
	describe := func(label string, file controller.FileState, absent string) {
		switch {
		case file.Problem != "":
			printField(a.stdout, label, file.Problem)
		case file.Exists:
			printField(a.stdout, label, "valid: "+file.Path)
		default:
			printField(a.stdout, label, absent)
		}
	}
	describe("Skill", state.Skill, "none for these dependencies; polish researches one when it needs it")
	describe("Overlay", state.Overlay, "none at "+state.Overlay.Path)
	return nil
}

package ghext

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/skills/profile"
)

func (a *app) profileCommand() *cobra.Command {
	var target controller.Target
	cmd := &cobra.Command{
		Use:   "profile",
		Short: "Show what a repository is made with, and the commands detected for it",
		Long: `Show a commit's technologies, tools, dependencies and detected commands.
Only committed files are read, and nothing of the repository's is run.`,
		Example: `  gh factory profile
  gh factory profile --base v1.2.0 --jq .dependency_fingerprint`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.profile(ctx, target) }),
	}
	addCommitFlags(cmd, &target)
	return a.printsData(cmd)
}

func (a *app) profile(ctx context.Context, target controller.Target) error {
	// This replaces the setting that app.action makes for all commands, as this one is over before collecting a small heap would pay.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(64 << 20)
	found, err := a.controller.Profile(ctx, target)
	if err != nil {
		return err
	}
	a.warn(found.Warnings...)
	if a.format.isJSON() {
		return a.printJSON(found)
	}
	if err := a.printOverview(found); err != nil || len(found.Dependencies) == 0 {
		return err
	}
	var rows [][]string
	for _, d := range found.Dependencies {
		resolved := d.Resolved
		if d.Own {
			resolved = strings.TrimSpace(resolved + " (own)")
		}
		rows = append(rows, []string{d.Name, cmp.Or(d.Range, d.Declared), resolved, string(d.Ecosystem), d.Manifest})
	}
	fmt.Fprintln(a.stdout)
	return a.printTable([]string{"DEPENDENCY", "DECLARED", "RESOLVED", "ECOSYSTEM", "MANIFEST"}, rows)
}

// printOverview puts each value last on its line, where a long command is not cut.
func (a *app) printOverview(p profile.Profile) error {
	table := newColumns(a.stdout)
	rows := func(label string, values ...string) {
		for _, value := range values {
			fmt.Fprintf(table, "%s\t%s\n", label, oneLine(cmp.Or(value, "none")))
		}
	}
	rows("Technologies", strings.Join(p.Technologies, ", "))
	rows("Package managers", strings.Join(p.PackageManagers, ", "))
	rows("Test tools", strings.Join(p.TestTools, ", "))
	for _, tool := range p.Normalize().Tools {
		rows("Version", tool.Name+" "+tool.Version)
	}
	rows("Dependency fingerprint", p.DependencyFingerprint)
	rows("Manifest fingerprint", p.ManifestFingerprint)
	commands := func(label string, list []string) {
		for _, command := range list {
			rows(label, command)
			if source := p.OriginOf(command).Source; source != "" {
				fmt.Fprintf(table, "\t  from %s\n", oneLine(source))
			}
		}
	}
	shown := []string{}
	for _, project := range p.Projects {
		if own := project.Commands; len(own.Install)+len(own.Build)+len(own.Verify) > 0 {
			fmt.Fprintf(table, "\nProject %s (%s)\n", oneLine(project.Folder), project.Ecosystem)
			rows("  install", own.Install...)
			commands("  build", own.Build)
			commands("  verify", own.Verify)
			shown = slices.Concat(shown, own.Build, own.Verify)
		}
	}
	isShown := func(command string) bool { return slices.Contains(shown, command) }
	build, verify := slices.DeleteFunc(slices.Clone(p.Commands.Build), isShown), slices.DeleteFunc(slices.Clone(p.Commands.Verify), isShown)
	if len(build)+len(verify) > 0 {
		fmt.Fprintln(table, "\nThe whole repository")
		commands("  build", build)
		commands("  verify", verify)
	}
	if len(p.NotRun) > 0 {
		fmt.Fprintln(table, "\nNot run")
	}
	for _, n := range p.NotRun {
		fmt.Fprintf(table, "  %s\n    from %s: %s\n", oneLine(n.Command), oneLine(n.Source), n.Reason)
	}
	return table.Flush()
}

package ghext

import (
	"embed"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

// ghGlue sends `gh factory …` to this program's completion, as gh completes no extension's arguments.
//
//go:embed completion
var ghGlue embed.FS

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion {bash | zsh | fish}",
		Short: "Print a shell completion script",
		Long: `Print a script that completes commands, flags and run ids, for both "gh factory"
and "gh-factory". Load it after gh's own completion, if you use that.`,
		Example: `  eval "$(gh factory completion bash)"    # in ~/.bashrc; needs bash-completion
  eval "$(gh factory completion zsh)"     # in ~/.zshrc, after compinit
  gh factory completion fish | source     # in ~/.config/fish/config.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE:      func(cmd *cobra.Command, args []string) error { return a.completion(cmd.Root(), args[0]) },
	}
}

func (a *app) completion(root *cobra.Command, shell string) error {
	glue, err := ghGlue.ReadFile("completion/gh." + shell)
	if err != nil {
		return err
	}
	// Cobra names its shell functions after the command, so the name must be one word.
	root.Annotations = nil
	switch shell {
	case "bash":
		err = root.GenBashCompletionV2(a.stdout, true)
	case "zsh":
		err = root.GenZshCompletion(a.stdout)
	default:
		err = root.GenFishCompletion(a.stdout, true)
	}
	if err == nil {
		_, err = a.stdout.Write(glue)
	}
	return err
}

// completeRun is for a command that takes one run, before any other argument.
func (a *app) completeRun(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeRuns(cmd, args, typed)
}

func (a *app) completeRuns(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	c, err := controller.New(controller.Options{DataDir: a.dataDir, Environ: os.Environ()})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	runs, _, _ := c.History() // Completion offers what can be read.
	var offers []cobra.Completion
	for i, run := range runs {
		if i == 0 {
			offers = append(offers, cobra.CompletionWithDesc(record.Latest, oneLine(run.Title)))
		}
		offers = append(offers, cobra.CompletionWithDesc(run.ID, oneLine(run.Title)))
	}
	offers = slices.DeleteFunc(offers, func(offer cobra.Completion) bool { return !strings.HasPrefix(offer, typed) })
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

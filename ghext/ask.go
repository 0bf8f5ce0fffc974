package ghext

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

func (a *app) askCommand() *cobra.Command {
	var inquiry controller.Inquiry
	cmd := &cobra.Command{
		Use:   "ask RUN QUESTION",
		Short: "Ask a model about a run",
		Long: `Ask about a run, in a fresh conversation that leaves the run's own alone. The model
gets the record, and may read the run's tree. The answer and its cost are recorded.`,
		Example: `  gh factory ask last "Why was the second attempt rejected?"
  gh factory ask last --clean-room "What did the planner assume?"`,
	}
	cmd.RunE = a.action(func(ctx context.Context, args []string) error {
		inquiry.Question = args[1]
		question, err := a.controller.Ask(ctx, args[0], inquiry)
		if question.Usage.ModelCalls > 0 {
			fmt.Fprintln(a.stderr, record.DescribeUsage(question.Usage))
		}
		if err != nil {
			return err
		}
		return a.printResult(question, question.Answer+"\n")
	})
	cmd.Flags().BoolVar(&inquiry.CleanRoom, "clean-room", false, "give the model no tools and no source, only the record's metadata and artifacts")
	cmd.Flags().StringVar(&inquiry.Script, "script", "", "`file` for the fake runtime to replay")
	addRuntimeFlag(cmd, &inquiry.Runtime, "`name` of what runs the model (default: the run's own)")
	addModelProfileFlag(cmd, &inquiry.ModelProfile)
	addSpendingFlags(cmd, &inquiry.Budget, "this question's")
	a.aboutRun(cmd).Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 2 {
			return errors.New(`give a run and a question in quotes, such as: last "Why this file?"`)
		}
		return nil
	}
	return cmd
}

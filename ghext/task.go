package ghext

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/controller/record"
)

// aboutTask sets a command up to take one task, and to print data.
func (a *app) aboutTask(cmd *cobra.Command, request *controller.Request) *cobra.Command {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if has := cmd.Flags().Changed; len(args) > 1 || len(args) == 1 && (has("title") || has("description") || has("file")) {
			return fmt.Errorf("unexpected argument %q: give the task as one issue, as --title and --description, in quotes, or as --file", args[0])
		}
		return nil
	}
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	flags := cmd.Flags()
	flags.StringVarP(&request.Task.Title, "title", "t", "", "the task in a line of `text`")
	flags.StringVarP(&request.Task.Description, "description", "d", "", "the task in full, as `text`")
	flags.StringP("file", "F", "", "read the task from a `file`, whose first line is the title; - is stdin")
	addWorkFlags(cmd, request)
	return a.printsData(cmd)
}

// runTask drives a run of the task that aboutTask took.
func (a *app) runTask(ctx context.Context, request controller.Request, cmd *cobra.Command, args []string) error {
	request, err := withTask(ctx, request, cmd, args)
	if err != nil {
		return err
	}
	return a.reportEnding(a.controller.Run(ctx, request))
}

// withTask completes a request from what aboutTask took.
func withTask(ctx context.Context, request controller.Request, cmd *cobra.Command, args []string) (_ controller.Request, err error) {
	request = withIssueAndPR(request, cmd, args)
	// No issue's name has a space.
	if strings.Contains(strings.TrimSpace(request.Issue), " ") {
		request.Task.Title, request.Issue = request.Issue, ""
	}
	file, _ := cmd.Flags().GetString("file") // aboutTask has made it.
	if file == "" {
		return request, nil
	}
	if request.Task.Title != "" || request.Task.Description != "" {
		return request, usageErrorf("--file holds the whole task: leave out --title and --description")
	}
	request.Task, err = readTask(ctx, file)
	return request, err
}

func readTask(ctx context.Context, file string) (task record.Task, err error) {
	source := os.Stdin
	if file != "-" {
		if source, err = os.Open(file); err != nil {
			return task, usageErrorf("%w: give --file the path of a task", err)
		}
		defer source.Close()
	}
	// A read from a terminal or a pipe cannot be interrupted, so Ctrl-C abandons it.
	var read record.Task
	done := make(chan error, 1)
	go func() {
		var err error
		read, err = controller.ReadTask(source)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return task, ctx.Err()
	case err := <-done:
		if err != nil {
			return task, fmt.Errorf("%s: %w", source.Name(), err)
		}
		return read, nil
	}
}

// Package ghext is the command line. Each command parses its flags, calls the
// controller, and prints: data to stdout, progress to stderr.
package ghext

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/cli/go-gh/v2/pkg/term"
	"github.com/spf13/cobra"

	"gh-factory/controller"
	"gh-factory/ghext/internal/program"
)

// exitStatus is an error that has been reported already.
type exitStatus int

const (
	exitFailed     exitStatus = 1
	exitSetup      exitStatus = 2
	exitNeedsHuman exitStatus = 3
	exitCancelled  exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// app is what all commands share.
type app struct {
	stdout, stderr io.Writer
	terminal       term.Term
	progress       *progress
	program        program.Name

	configFile, dataDir string
	verbose             bool
	format              format

	// controller is nil until the command line has been accepted.
	controller *controller.Controller
}

// Build describes the binary.
type Build struct {
	Version string
	// ActionRef is OWNER/REPO@REF of the source that it was built from, or empty when that is not on GitHub.
	ActionRef string
}

// StopSignals are those that stop a command. Under nohup, a hangup is not one.
func StopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// Main runs a command line, and returns its exit status.
func Main(ctx context.Context, build Build, args []string) int {
	a := &app{stdout: os.Stdout, stderr: os.Stderr, terminal: term.FromEnv(), program: program.Of(os.Args[0], os.Getenv)}
	root := a.rootCommand(build)
	root.Annotations[cobra.CommandDisplayNameAnnotation] = string(a.program)
	a.rewriteHelp(root)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if ctx.Err() != nil {
		fmt.Fprintln(a.stderr, "gh factory: cancelled")
		return int(exitCancelled)
	}
	status := a.fail(err)
	if status == exitFailed && a.controller == nil {
		fmt.Fprintf(a.stderr, "See: %s --help\n", cmd.CommandPath())
		return int(exitSetup)
	}
	return int(status)
}

func (a *app) rewriteHelp(cmd *cobra.Command) {
	cmd.Example, cmd.Long = a.program.Rewrite(cmd.Example), a.program.Rewrite(cmd.Long)
	for _, child := range cmd.Commands() {
		a.rewriteHelp(child)
	}
}

// fail reports an error.
func (a *app) fail(err error) exitStatus {
	fmt.Fprintln(a.stderr, "gh factory:", printable(a.program.Rewrite(err.Error())))
	if errors.As(err, new(*controller.SetupError)) {
		return exitSetup
	}
	return exitFailed
}

func (a *app) warn(warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(a.stderr, "! warning:", printable(a.program.Rewrite(warning)))
	}
}

func (a *app) rootCommand(build Build) *cobra.Command {
	root := &cobra.Command{
		Use:         "gh-factory",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: string(program.Extension)},
		Short:       "Turn an issue or a task into a checked, reviewed pull request",
		Long: `Turn an issue or a task into a patch that passed the repository's own checks and
a review by another model family, and then into a pull request. Your checkout is
left untouched.

Exit status: 0 done or waiting; 1 failed; 2 usage, configuration or prerequisite,
with nothing spent; 3 needs a person; 130 cancelled.`,
		Example: `  gh factory doctor --runtime copilot
  gh factory run --runtime copilot --title "Fix the page count" --description "…"
  gh factory diff last
  gh factory apply last
  gh factory run 123 --runtime copilot --pr`,
		Version:       build.Version,
		SilenceErrors: true, SilenceUsage: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFile, "config", "", "settings `file` that overrides your own and the repository's")
	flags.StringVar(&a.dataDir, "data-dir", "", "`folder` for runs, workspaces and caches (default ~/.local/share/gh-factory)")
	flags.BoolVar(&a.verbose, "verbose", false, "log each tool call and command to stderr")
	root.AddCommand(
		a.runCommand(), a.listCommand(), a.viewCommand(), a.diffCommand(), a.applyCommand(), a.resumeCommand(),
		a.publishCommand(), a.reviseCommand(), a.verifyCommand(), a.initCommand(build.ActionRef),
		a.statusCommand(), a.dashboardCommand(),
		a.profileCommand(), a.skillCommand(), a.cancelCommand(), a.warmCommand(), a.cleanCommand(), a.configCommand(), a.doctorCommand(),
		a.projectCommand(), a.startCommand(), a.serviceCommand(), a.completionCommand(),
		a.planCommand(), a.askCommand(), a.findingsCommand(), a.modelsCommand(), a.evalCommand(),
	)
	return root
}

// group is a command that only holds others. Any other word after it is an error.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// action makes the controller once the flags are parsed, and then acts.
func (a *app) action(act func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err := a.format.check(); err != nil {
			return err
		}
		// Commands mostly wait for other programs, so they trade some time for memory.
		debug.SetGCPercent(50)
		a.progress = newProgress(os.Stderr, a.verbose, a.program)
		defer a.progress.stop()
		options := controller.Options{DataDir: a.dataDir, ConfigFile: a.configFile, Environ: os.Environ(), Observe: a.progress.observe}
		if a.verbose {
			options.Log = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
		}
		if a.controller, err = controller.New(options); err != nil {
			return err
		}
		return act(cmd.Context(), args)
	}
}

func usageErrorf(format string, args ...any) error {
	return &controller.SetupError{Err: fmt.Errorf(format, args...)}
}

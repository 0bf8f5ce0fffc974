package scan

// Kind is what a command is for.
type Kind string

// The kinds. Only the first three are ever taken as checks.
const (
	Test Kind = "test"
	// Lint is any other check that passes or fails: a linter, a type checker, a formatter that only compares, or a compiler that no test needs.
	Lint  Kind = "lint"
	Build Kind = "build"
	// Arranges moves files about for a build, and Quiet does nothing that matters here.
	Arranges Kind = "arranges"
	Quiet    Kind = "quiet"
	Installs Kind = "installs"
	// Measures is a benchmark or a fuzzer, and Online what needs the network or a container.
	Measures  Kind = "measures"
	Online    Kind = "online"
	Rewrites  Kind = "rewrites"
	Publishes Kind = "publishes"
)

// Program says what some uses of a program are for. Among an ecosystem's rows, the first that fits counts.
type Program struct {
	// Names are between spaces. Args, if it is given, is an expression that the arguments match, and Unless one that they do not.
	Names, Args, Unless string
	Kind                Kind
	// Reports is set for a runner that gives a result for each test.
	Reports bool
	// Prints is for one that writes neither JUnit XML nor TAP: an expression for a test's line in its output. It has the group "name",
	// and groups that are called passed, skipped, broken or failed. The one that matches is the outcome, and its text a failure's message.
	Prints string
	// Adapt fits the words to the sandbox. It gives what to run instead, and what to run first with the network. Either may be empty.
	Adapt func(s *Scanner, dir string, words []string) (run string, first Provision)
}

// Launcher starts the program that follows its words.
type Launcher struct {
	// Values are its options that take one, between spaces.
	Values string
	// Omit is set for one that the sandbox does without.
	Omit bool
	// Provides gives what installs the program, or the packages that the options ask for. It may be nil.
	Provides func(s *Scanner, dir string, options, rest []string) Provision
}

// Toolset is what an ecosystem knows of the commands that CI and task runners have.
type Toolset struct {
	Ecosystem Ecosystem
	Programs  []Program
	// Launchers are by their words, and Tasks by their runner's name.
	Launchers map[string]Launcher
	Tasks     map[string]TaskReader
	// Offers gives the commands of the root's task runners that look like checks, for a repository whose CI runs no test.
	Offers func(s *Scanner) []string
}

// TaskReader looks into what a task runner would do with the words. It gives nil when it cannot tell.
type TaskReader func(s *Scanner, dir string, words []string) *Task

// Task is what a task runner runs.
type Task struct {
	Scripts []Script
	// Whole is set when the scripts work only through their runner, and Apart when the runner itself cannot be used.
	Whole, Apart bool
	First        []Provision
}

// Script is a part of a task.
type Script struct {
	// Source names the file and the part. Name is a hint at what it is for.
	Source, Name, Dir, Text string
	// Enter gives a command of the script what its runner would. It may be nil.
	Enter func(command string) string
}

// Provision fetches a tool or packages, with the network. The checks go on if it fails.
type Provision struct {
	// Program is set when that is all that it provides. It then runs only if the program is missing.
	Program string `json:"program,omitempty"`
	Script  string `json:"script"`
	// Early is set for one that install itself needs.
	Early bool `json:"early,omitempty"`
}

// Origin says where a detected command comes from.
type Origin struct {
	Command string `json:"command"`
	Kind    Kind   `json:"kind"`
	Source  string `json:"source"`
	// Via is the command of a task runner that it was taken out of, if any.
	Via string `json:"via,omitempty"`
	// Reports is as in Program. Fallback runs the same tests by the manifests, if the command itself cannot.
	Reports  bool     `json:"reports,omitempty"`
	Fallback []string `json:"fallback,omitempty"`
}

// NotRun is something that CI runs, and gh-factory does not.
type NotRun struct {
	Command string `json:"command"`
	Source  string `json:"source"`
	Reason  string `json:"reason"`
}

// InstallsOnMachine is the reason for a step that only the machine's owner can make up for.
const InstallsOnMachine = "it installs something, which has to be on this machine already"

// SetupStep is a step with which CI gets a toolchain.
type SetupStep struct {
	Tool string            `json:"tool"`
	Uses string            `json:"uses"`
	With map[string]string `json:"with,omitempty"`
}

// ToolsFolder is where the workspace holds the tools that are fetched at a pinned version.
const ToolsFolder = ".factory-tools"

package scan

// CI is what is known of an ecosystem's ways in workflows and scripts, besides its programs.
type CI struct {
	// Actions and Setups are by an action's name in lower case.
	Actions map[string]Action
	Setups  map[string]Setup
	// Incidental is an expression for the variables that do not bear on a check, or that the sandbox sets its own way.
	// Homes is one for the whole names of those that place a tool in the runner's home, which no script may set.
	Incidental, Homes string
	// Versioned are the programs whose name may end in a version.
	Versioned []string
	// Subjects are the options that say what is checked, so that a command with one is no variant of that without.
	Subjects []string
	// Emitting are the ecosystems whose type checker makes something, when a script called "build" runs it.
	Emitting []Ecosystem
}

// Action gives the script that an action comes to, with these inputs.
type Action func(with map[string]string) string

// Setup is an action that provides a toolchain or a package manager.
type Setup struct {
	Tool, VersionInput string
	// Obstacle says why a job with this step cannot run here, or is empty. It may be nil.
	Obstacle func(uses string, with map[string]string) string

	// The rest is for the copy of the step in init's workflow. NeedsVersion is set where that is of no use without one.
	NeedsVersion bool
	// Oldest is the least version that will do, under the name that the manifests give the tool.
	Oldest Tool
	// CacheInput is for an action that caches unless this is false.
	CacheInput string
}

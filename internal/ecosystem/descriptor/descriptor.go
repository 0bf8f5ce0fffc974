// Package descriptor is the form in which an ecosystem says all that gh-factory has to know of it.
package descriptor

import (
	"io/fs"

	"gh-factory/internal/ecosystem/scan"
)

// Ecosystem may leave any field empty. Each is a list, a map or a regular expression, so that all
// ecosystems' add up to one: a new field needs no code but what reads it.
type Ecosystem struct {
	Profile  scan.Rules
	Sandbox  Sandbox
	Tests    Tests
	Messages Messages
	Output   Output
	// Languages are by their extensions, between spaces.
	Languages map[string]Language
	// Toolchains gives a script that prints what a baseline depends on, by the extensions, between spaces, of the code that needs it.
	Toolchains map[string]string
	// Pins are by the name of the tool that a repository may pin.
	Pins map[string]Pin
	// VersionCommands are for the programs that do not take --version.
	VersionCommands map[string]string
	// InstallsPrograms are the technologies whose install puts programs on PATH.
	InstallsPrograms []string
	Workflow         Workflow
}

// Workflow is how the one that init writes gets the tools, where the repository's CI has no step to copy.
type Workflow struct {
	// Steps are templates over scaffold.Choices.
	Steps []string
	// MissingToolchains gives, by technology, the tool that Steps do not set up. MissingPrograms are others that a check may name.
	// init asks the user to install both.
	MissingToolchains map[string]string
	MissingPrograms   []string
}

// Pin says how to honour a pinned version. All three are bash.
type Pin struct {
	// Version prints the one in use. Choose sets variables to use the version $V, if this machine has it.
	Version, Choose string
	// Fallback is an assignment that makes a version manager use its default, where it would refuse to start.
	Fallback string
}

// Sandbox is what the tools need inside the sandbox, and what of theirs must stay outside.
type Sandbox struct {
	// Variables pass to every command, and NetworkVariables, in upper case, to those with the network.
	// PathVariables pass too, and what they name is readable.
	Variables, NetworkVariables, PathVariables []string
	// Managers gives the variable by which a version manager finds its toolchains, and their usual place in the home folder.
	Managers map[string]string
	// UserPackages gives a variable, and a folder of the home folder. If that exists, the variable's default is the folder above it.
	UserPackages map[string]string
	// Caches gives the variable that places a store, and its folder in the cache.
	Caches map[string]string
	// Set are variables, and HomeFiles files of the private home. Both may use $HOME, $TMPDIR and $CACHE, and a variable its own value.
	Set, HomeFiles map[string]string
	// WorkspacePrograms come first on PATH, and CachePrograms last.
	WorkspacePrograms, CachePrograms []string
	// Installations are readable folders of the home folder, and SystemFiles readable patterns of absolute paths.
	Installations, SystemFiles []string
	// MacFolders are readable on macOS.
	MacFolders []string
	// MacOffline gives the words to put at the start of a variable, for a command without the network on macOS.
	MacOffline map[string]string
	// Markers are paths that only a toolchain's own folder has. All of that folder is readable.
	Markers []string
	// Credentials lie in the home folder, and stay hidden.
	Credentials []string
	// These settings are readable if they hold no credential. They lie in /etc, in the home folder, and in an installation.
	EtcSettings, HomeSettings, PrefixSettings []string
	// ParentSettings are looked for in every folder above the workspace. So are ParentManifests, which are never
	// opened: a tool would take their folder for a project that holds the workspace, and go on to list it.
	ParentSettings, ParentManifests []string
	// PlainLines gives, for parent settings in which a token may go by any name, the expression that each line has to match.
	PlainLines map[string]string
	ToolHomes  []ToolHome
	// Proxy are variables for the tools that take no notice of HTTPS_PROXY. Each may use its own value, and the proxy's $PORT on 127.0.0.1.
	Proxy map[string]string
	// Registries gives, by a manifest's name, a script that has the package manager print the addresses that it installs from.
	Registries map[string]string
	// UserStores are by the name of a lock file that has checksums.
	UserStores map[string]UserStore
}

// UserStore is a package manager's store outside the sandbox, from which the cache can be filled.
type UserStore struct {
	// Places are where it may be, in terms of the user's variables. The first whose variables are set counts.
	Places []string
	// Folder is its place in the cache.
	Folder string
	// Pinned lists what a lock file pins. It passes over all that it cannot read.
	Pinned func(lock []byte, store fs.FS) []Pinned
}

// Pinned is a package in a store.
type Pinned struct {
	// Files start with the one whose checksum the lock file has. Others may be missing.
	Files []string
	// Genuine reports whether the store has the package with that checksum.
	Genuine func() bool
}

// ToolHome is a folder of the home folder in which a tool keeps both credentials and packages. Its Variable is among the Caches.
type ToolHome struct {
	Variable, Folder string
	Stores           []string
}

// Tests is how a proof tells tests and checks, and finds their results. Its lists are doublestar patterns, unless they say otherwise.
type Tests struct {
	// Files hold tests. Support, in lower case, is what only tests use. Config is wholly about how the checks run.
	Files, Support, Config []string
	// Specs are tests and their support too, but for NotSpecs.
	Specs, NotSpecs []string
	// Vendored is other projects' code. No test is meant to reach that, or what is Untested, in lower case.
	Vendored, Untested []string
	// FolderSetup are the names of the supporting files that affect only the tests in and beneath their folder.
	FolderSetup []string
	// Autoloaded may have a say over the existing checks, even from a new folder.
	Autoloaded []string
	// ProgramConfig gives, by a program's name, what is Config only where the checks run that program.
	ProgramConfig map[string]string
	// Scripts finds, by a manifest's name, the command lines that it gives names to.
	Scripts map[string]func(content string) map[string]string
	// Expressions for a setting's name: one that checks more when it is true, and one that checks no less for having more in it.
	Stricter, GrowsSafely string
	// ConfigBlocks gives an expression for what configures the checks in other files. ConfigParts finds that by a file's name.
	ConfigBlocks map[string]string
	ConfigParts  map[string]func(content string) map[string]string
	// CoverageReports are where a project's own tools write one, from any folder above a file of code.
	CoverageReports []string
	// Reports gives, by a manifest's name, where JUnit reports land beside it.
	Reports map[string]string
	// Classes are the extensions of the files that a report's dotted class name may stand for.
	Classes []string
	// BracketCases are the extensions of the files whose tests' cases are named as in test[case].
	// ValueCases are of those that name a case after its values.
	BracketCases, ValueCases []string
	// SlashCase is an expression for the name of a case, as in test/case.
	SlashCase string
	// Expressions for paths: Titled files name their tests in free text. TitleSources, in any letter case, are searched for such a name.
	Titled, TitleSources string
	// Modules are the extensions that a command may leave out of the name of the file that it runs.
	Modules []string
	// Interpreter is an expression, without a group that captures, for a program that runs the file that it is given.
	// Framework is one for the words by which a script shows that it starts a test runner.
	Interpreter, Framework string
	// Expressions for source: a test's definition, with its name as the one group, and what skips a test.
	Definition, Skip string
	// Expressions for commands: those that only read, and pass or fail; what may start one; and the words for linters and test runners.
	Harmless, Launcher, Linter, Runner string
	// BuildError is an expression for the output of code that does not compile or import.
	BuildError string
	// Refusal is one for what a tool says when its script or its arguments are wrong.
	// BadToolchain is for a toolchain that is missing or does not fit. It counts only where no test was reported.
	Refusal, BadToolchain string
}

// Messages are expressions for what tools print. A flag must not reach beyond its own group, as in (?i:text).
type Messages struct {
	// Chatter starts a line that says nothing of why a command failed.
	Chatter string
	// Cause is a line on which a runner says what went wrong, if that is far below where it opens a failure.
	Cause string
	// Offline, in any letter case, says that the network is out of reach.
	Offline string
	// MissingPackage says that a dependency is not installed, and MissingImport that a test could not reach the code.
	MissingPackage, MissingImport string
}

// Output is what tools leave in a workspace.
type Output struct {
	// Caches are patterns of what nobody would miss, and Files those of other output. Folders are names, which source may have too.
	Caches, Files, Folders []string
}

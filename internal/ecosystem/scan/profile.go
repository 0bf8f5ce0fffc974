package scan

// Source is the tree to describe.
type Source struct {
	// Files are the regular tracked files, as slash paths from the root.
	Files []string
	// Links are the tracked symbolic links. None is followed.
	Links []string
	// Read is called at most once for a file, and only for one of Files.
	Read func(path string) ([]byte, error)
}

// Profile is the same for the same tree, whatever the order of its files.
type Profile struct {
	Technologies    []string       `json:"technologies"`
	PackageManagers []string       `json:"package_managers"`
	TestTools       []string       `json:"test_tools"`
	Tools           []Tool         `json:"tools"`
	Manifests       []string       `json:"manifests"`
	VersionFiles    []string       `json:"version_files"`
	Dependencies    []Dependency   `json:"dependencies"`
	InstallInputs   []InstallInput `json:"install_inputs"`
	// Commands are those of all the projects, in the order in which they run.
	Commands Commands  `json:"commands"`
	Projects []Project `json:"projects"`
	// Origins has an entry for each build and verify command, and NotRun is the rest of what CI does.
	Origins []Origin `json:"origins"`
	NotRun  []NotRun `json:"not_run"`
	// Provisions fetch the tools that the commands need besides the project's dependencies.
	Provisions []Provision `json:"provisions"`
	// SetupSteps are how CI gets its toolchains, and Pins the versions that it fixes.
	SetupSteps []SetupStep `json:"setup_steps"`
	Pins       []Tool      `json:"ci_pins"`
	// DependencyFingerprint changes only when a technology, a tool or a version does.
	DependencyFingerprint string `json:"dependency_fingerprint"`
	// ManifestFingerprint follows the paths and bytes of the manifests and version files.
	ManifestFingerprint string   `json:"manifest_fingerprint"`
	Warnings            []string `json:"warnings"`
}

// Ecosystem is a kind of package, named after its public registry.
type Ecosystem string

// Dependency is a direct dependency, or a rule that redirects one.
type Dependency struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	Name      string    `json:"name"`
	// Package is what gets installed, where an alias or a replacement makes that another.
	Package string `json:"package,omitempty"`
	// Declared is all that the manifest says, and Range only the versions that this allows.
	Declared string `json:"declared"`
	Range    string `json:"range,omitempty"`
	// Resolved is the version that a lock file or an exact pin selects, or empty.
	Resolved string `json:"resolved"`
	Manifest string `json:"manifest"`
	// Own marks one of the repository's own packages, or one that is taken from a path.
	Own bool `json:"own,omitempty"`
	// Redirect marks a rule, such as an override, that installs nothing by itself.
	Redirect bool `json:"redirect,omitempty"`
}

// InstallInput is something other than a dependency that decides what install
// runs or where it fetches from. Only a digest is kept, since settings may hold tokens.
type InstallInput struct {
	// Name is a file, or a file and a part of it.
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Follows is set for what a package manager rewrites whenever a dependency of that ecosystem changes.
	Follows Ecosystem `json:"follows,omitempty"`
}

// Commands are bash scripts, each run from the repository's root with .venv/bin and node_modules/.bin first on PATH.
type Commands struct {
	// Install changes no tracked file.
	Install []string `json:"install"`
	// Update brings lock files and installed packages in line with edited manifests.
	Update []string `json:"update"`
	Build  []string `json:"build"`
	Verify []string `json:"verify"`
}

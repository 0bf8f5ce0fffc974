// Package config turns the packaged settings and the user's, the repository's
// and the command line's files into one typed, validated Config.
package config

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"
)

// Config is the effective configuration.
type Config struct {
	Policy   `yaml:",inline"`
	Operator `yaml:",inline"`
}

// Policy is the part that a run stores in its record and keeps for life.
type Policy struct {
	Models     Models     `yaml:"models" json:"models"`
	Repository Repository `yaml:"repository" json:"repository"`
	// Route is full, or auto to let small work skip the refiner and the planner.
	Route       string      `yaml:"route" json:"route"`
	Risk        Risk        `yaml:"risk" json:"risk"`
	Timeouts    Timeouts    `yaml:"timeouts" json:"timeouts"`
	Budget      Budget      `yaml:"budget" json:"budget"`
	Polish      Polish      `yaml:"polish" json:"polish"`
	Proof       Proof       `yaml:"proof" json:"proof"`
	PullRequest PullRequest `yaml:"pull_request" json:"pull_request"`
	CI          CI          `yaml:"ci" json:"ci"`
}

// Operator is the part that always comes from the machine at hand. It is never stored.
type Operator struct {
	// Provider is nil when the models are Copilot's own.
	Provider *Provider `yaml:"provider,omitempty" json:"provider,omitempty"`
	// Providers are those of the runtime api, by name.
	Providers map[string]*Provider `yaml:"providers,omitempty" json:"providers,omitempty"`
	MCP       MCP                  `yaml:"mcp,omitempty" json:"mcp,omitzero"`
	ACP       ACP                  `yaml:"acp" json:"acp"`
	Sandbox   Sandbox              `yaml:"sandbox" json:"sandbox"`
	Tools     Tools                `yaml:"tools" json:"tools"`
	// Prices are only the operator's own.
	Prices Prices `yaml:"prices" json:"prices"`
	// EnvPassthrough is written as repository.env_passthrough in a file.
	EnvPassthrough []string `yaml:"-" json:"env_passthrough"`
}

// Repository says how to work in the repository.
type Repository struct {
	Commands Commands `yaml:"commands" json:"commands"`
	// Instructions lets the base commit's instruction files reach the roles.
	Instructions bool `yaml:"instructions" json:"instructions"`
	// HiddenPaths are patterns of files that no model may read. Every layer adds to them.
	HiddenPaths []string `yaml:"hidden_paths" json:"hidden_paths,omitempty"`
}

// Commands are bash scripts. A nil list is to be detected; an empty one means none.
type Commands struct {
	Install []string `yaml:"install" json:"install"`
	// Update refreshes lock files after a manifest was edited.
	Update []string `yaml:"update" json:"update"`
	Setup  []string `yaml:"setup" json:"setup"`
	Build  []string `yaml:"build" json:"build"`
	Verify []string `yaml:"verify" json:"verify"`
}

// Risk says which plans need a person.
type Risk struct {
	// AutoApprove is the highest risk, R0 to R3, that goes ahead unasked.
	AutoApprove string `yaml:"auto_approve" json:"auto_approve"`
}

// Timeouts bound one conversation, a model's silence, one command, one install command, and the retries of one call to GitHub.
type Timeouts struct {
	Agent   Duration `yaml:"agent" json:"agent"`
	Idle    Duration `yaml:"idle" json:"idle"`
	Command Duration `yaml:"command" json:"command"`
	Install Duration `yaml:"install" json:"install"`
	GitHub  Duration `yaml:"github" json:"github"`
	// Mutation bounds the search for what a change's tests leave open.
	Mutation Duration `yaml:"mutation" json:"mutation,omitempty"`
}

// Budget caps a task. Load gives only positive values.
type Budget struct {
	MaxUSD      float64 `yaml:"max_usd" json:"max_usd"`
	MaxTokens   int64   `yaml:"max_tokens" json:"max_tokens"`
	MaxMinutes  float64 `yaml:"max_minutes" json:"max_minutes"`
	MaxAttempts int     `yaml:"max_attempts" json:"max_attempts"`
}

// With returns the budget with each cap replaced that is above zero in other.
func (b Budget) With(other Budget) Budget {
	return Budget{
		cmp.Or(other.MaxUSD, b.MaxUSD), cmp.Or(other.MaxTokens, b.MaxTokens), cmp.Or(other.MaxMinutes, b.MaxMinutes), cmp.Or(other.MaxAttempts, b.MaxAttempts),
	}
}

// Polish holds the polish keys. The two lists are the operator's, and are read afresh.
type Polish struct {
	Enabled                      bool     `yaml:"enabled" json:"enabled"`
	OfficialDocumentationOrigins []string `yaml:"official_documentation_origins" json:"official_documentation_origins"`
	PracticeReferenceURLs        []string `yaml:"practice_reference_urls" json:"practice_reference_urls"`
}

// Proof holds the proof keys.
type Proof struct {
	// Required stops a bug fix or a feature that stays unproven.
	Required bool `yaml:"required" json:"required"`
	// TestFiles and Reports are patterns of more test files, and of more JUnit reports, than the usual ones.
	TestFiles []string `yaml:"test_files" json:"test_files"`
	Reports   []string `yaml:"reports" json:"reports"`
	// CoverageReports are patterns of more LCOV, Cobertura or JaCoCo reports.
	CoverageReports []string `yaml:"coverage_reports" json:"coverage_reports,omitempty"`
}

// PullRequest holds the pull_request keys.
type PullRequest struct {
	Enabled bool     `yaml:"enabled" json:"enabled"`
	Draft   bool     `yaml:"draft" json:"draft"`
	Labels  []string `yaml:"labels" json:"labels"`
	// Reviewers are each USER or ORG/TEAM.
	Reviewers      []string `yaml:"reviewers" json:"reviewers"`
	SignCommits    bool     `yaml:"sign_commits" json:"sign_commits"`
	ReadyWhenGreen bool     `yaml:"ready_when_green" json:"ready_when_green"`
	ResolveThreads bool     `yaml:"resolve_threads" json:"resolve_threads,omitempty"`
	// Branch and CommitMessage are templates. A run that was stored without them has the packaged ones.
	Branch        string `yaml:"branch" json:"branch"`
	CommitMessage string `yaml:"commit_message" json:"commit_message"`
}

// CI holds the ci keys.
type CI struct {
	Enabled bool `yaml:"enabled" json:"enabled"`
	// Timeout bounds the wait for checks to end, and StartTimeout for them to appear.
	Timeout      Duration `yaml:"timeout" json:"timeout"`
	StartTimeout Duration `yaml:"start_timeout" json:"start_timeout"`
	PollInterval Duration `yaml:"poll_interval" json:"poll_interval"`
}

// Tools narrows what roles may call.
type Tools struct {
	Enabled  []string `yaml:"enabled" json:"enabled"`
	Disabled []string `yaml:"disabled" json:"disabled"`
	// Codeact is off, on, or exclusive to hide the single tools.
	Codeact string `yaml:"codeact" json:"codeact"`
}

// toolNames are the tools that can be narrowed.
func toolNames() []string {
	return []string{"view", "glob", "grep", "create", "edit", "bash", "install", "web_fetch", "github_api", "codeact"}
}

// Allows is true for any tool that cannot be narrowed.
func (t Tools) Allows(name string) bool {
	if name == "codeact" && t.Codeact == "off" {
		return false
	}
	return !slices.Contains(toolNames(), name) || slices.Contains(t.Enabled, name) && !slices.Contains(t.Disabled, name)
}

// ACP configures the runtime acp.
type ACP struct {
	// Args are further arguments for the agent. The runtime takes only harmless ones.
	Args []string `yaml:"args" json:"args"`
}

// Sandbox says how commands are confined. Paths and services are as the user wrote them.
type Sandbox struct {
	// Mode is auto, bubblewrap, landlock, sandbox-exec or none.
	Mode      string   `yaml:"mode" json:"mode"`
	Network   bool     `yaml:"network" json:"network"`
	ReadPaths []string `yaml:"read_paths" json:"read_paths"`
	// Services are each "PORT" or "HOST:PORT".
	Services     []string `yaml:"services" json:"services"`
	Copy         []string `yaml:"copy" json:"copy"`
	InstallEnv   []string `yaml:"install_env" json:"install_env"`
	InstallFiles []string `yaml:"install_files" json:"install_files"`
	// AllowHosts is nil when commands with the network may reach any host.
	AllowHosts []string `yaml:"allow_hosts,omitempty" json:"allow_hosts"`
	Limits     Limits   `yaml:"limits" json:"limits"`
	// History is all, or HistoryBase.
	History string `yaml:"history" json:"history"`
	// CacheLimit is for all repositories together.
	CacheLimit Size `yaml:"cache_limit" json:"cache_limit"`
	// UserCaches lets a cache start from the user's own.
	UserCaches bool `yaml:"user_caches" json:"user_caches"`
}

// HistoryBase is the value of sandbox.history under which git shows commands only the base's history.
const HistoryBase = "base"

// Limits bound one command. One that is not set only keeps the machine alive.
type Limits struct {
	Memory    Size `yaml:"memory,omitempty" json:"memory"`
	Processes int  `yaml:"processes,omitempty" json:"processes"`
	Disk      Size `yaml:"disk,omitempty" json:"disk"`
}

// Size is a number of bytes as the user wrote it, such as 4GiB.
type Size string

// Bytes is 0 for a size that is not set.
func (s Size) Bytes() uint64 {
	bytes, _ := humanize.ParseBytes(string(s))
	return bytes
}

// Routes are the values of the setting route.
func Routes() []string { return []string{"full", "auto"} }

package config

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"

	"gh-factory/controller/internal/naming"
	"gh-factory/internal/plainjson"
)

// key is one leaf of a file, bound to the field that it sets.
type key struct {
	name string
	set  func(*yaml.Node) error
	get  func() json.RawMessage
}

func bind[T any](name string, field *T, parse parser[T]) key {
	return key{
		name: name,
		set: func(node *yaml.Node) error {
			value, err := parse(node)
			if err == nil {
				*field = value
			}
			return err
		},
		get: func() json.RawMessage {
			text, _ := plainjson.Line(*field) // No parser gives a value that JSON lacks, such as an infinite number.
			return json.RawMessage(strings.TrimSpace(text))
		},
	}
}

// reasoningEfforts are the levels of the Copilot CLI, lowest first.
func reasoningEfforts() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}

// keyTable is every key that a file may set, in the order in which they are shown.
type keyTable []key

func keysOf(c *Config, provider *Provider) keyTable {
	var keys keyTable
	for _, r := range c.Models.roles() {
		keys = append(keys,
			bind(r.key+".model", &r.model.Model, word),
			bind(r.key+".lines", &r.model.Lines, modelLines),
			bind(r.key+".reasoning", &r.model.Reasoning, oneOf(reasoningEfforts()...)),
			bind(r.key+".context", &r.model.Context, oneOf("default", "long_context")),
			bind(r.key+".family", &r.model.Family, word),
			bind(r.key+".provider", &r.model.Provider, ownName),
		)
	}
	keys = append(keys, bind("models.allow_same_family", &c.Models.AllowSameFamily, boolean))
	keys = slices.Concat(keys, provider.keys("provider"), new(Provider).keys("providers."+anyName), new(MCPServer).keys("mcp.servers."+anyName))
	return append(keys,
		bind("acp.args", &c.ACP.Args, listOf(text)),
		bind("repository.commands.install", &c.Repository.Commands.Install, listOf(text)),
		bind("repository.commands.update", &c.Repository.Commands.Update, listOf(text)),
		bind("repository.commands.setup", &c.Repository.Commands.Setup, listOf(text)),
		bind("repository.commands.build", &c.Repository.Commands.Build, listOf(text)),
		bind("repository.commands.verify", &c.Repository.Commands.Verify, listOf(text)),
		bind("repository.instructions", &c.Repository.Instructions, boolean),
		bind("repository.hidden_paths", &c.Repository.HiddenPaths, addedTo(&c.Repository.HiddenPaths, listOf(hiddenPath))),
		bind("repository.env_passthrough", &c.EnvPassthrough, listOf(variableName)),
		bind("sandbox.mode", &c.Sandbox.Mode, oneOf("auto", "bubblewrap", "landlock", "sandbox-exec", "none")),
		bind("sandbox.network", &c.Sandbox.Network, boolean),
		bind("sandbox.read_paths", &c.Sandbox.ReadPaths, listOf(text)),
		bind("sandbox.services", &c.Sandbox.Services, listOf(service)),
		bind("sandbox.copy", &c.Sandbox.Copy, listOf(localPath)),
		bind("sandbox.install_env", &c.Sandbox.InstallEnv, listOf(variableName)),
		bind("sandbox.install_files", &c.Sandbox.InstallFiles, listOf(text)),
		bind("sandbox.allow_hosts", &c.Sandbox.AllowHosts, listOf(host)),
		bind("sandbox.limits.memory", &c.Sandbox.Limits.Memory, sizeFrom("64MiB")),
		bind("sandbox.limits.processes", &c.Sandbox.Limits.Processes, processes),
		bind("sandbox.limits.disk", &c.Sandbox.Limits.Disk, sizeFrom("1MiB")),
		bind("sandbox.history", &c.Sandbox.History, oneOf("all", HistoryBase)),
		bind("sandbox.cache_limit", &c.Sandbox.CacheLimit, sizeFrom("1MiB")),
		bind("sandbox.user_caches", &c.Sandbox.UserCaches, boolean),
		bind("tools.enabled", &c.Tools.Enabled, listOf(oneOf(toolNames()...))),
		bind("tools.disabled", &c.Tools.Disabled, listOf(oneOf(toolNames()...))),
		bind("tools.codeact", &c.Tools.Codeact, oneOf("off", "on", "exclusive")),
		bind("prices", &c.Prices, prices),
		bind("route", &c.Route, oneOf(Routes()...)),
		bind("risk.auto_approve", &c.Risk.AutoApprove, oneOf("R0", "R1", "R2", "R3")),
		bind("timeouts.agent", &c.Timeouts.Agent, duration),
		bind("timeouts.idle", &c.Timeouts.Idle, duration),
		bind("timeouts.command", &c.Timeouts.Command, duration),
		bind("timeouts.install", &c.Timeouts.Install, duration),
		bind("timeouts.github", &c.Timeouts.GitHub, duration),
		bind("timeouts.mutation", &c.Timeouts.Mutation, duration),
		bind("budget.max_usd", &c.Budget.MaxUSD, amount),
		bind("budget.max_tokens", &c.Budget.MaxTokens, count[int64]),
		bind("budget.max_minutes", &c.Budget.MaxMinutes, amount),
		bind("budget.max_attempts", &c.Budget.MaxAttempts, count[int]),
		bind("polish.enabled", &c.Polish.Enabled, boolean),
		bind("polish.official_documentation_origins", &c.Polish.OfficialDocumentationOrigins, listOf(webAddress)),
		bind("polish.practice_reference_urls", &c.Polish.PracticeReferenceURLs, listOf(pinnedAddress)),
		bind("proof.required", &c.Proof.Required, boolean),
		bind("proof.test_files", &c.Proof.TestFiles, listOf(pathPattern)),
		bind("proof.reports", &c.Proof.Reports, listOf(pathPattern)),
		bind("proof.coverage_reports", &c.Proof.CoverageReports, listOf(pathPattern)),
		bind("pull_request.enabled", &c.PullRequest.Enabled, boolean),
		bind("pull_request.draft", &c.PullRequest.Draft, boolean),
		bind("pull_request.labels", &c.PullRequest.Labels, listOf(text)),
		bind("pull_request.branch", &c.PullRequest.Branch, template(naming.ParseBranch)),
		bind("pull_request.commit_message", &c.PullRequest.CommitMessage, template(naming.ParseMessage)),
		bind("pull_request.reviewers", &c.PullRequest.Reviewers, listOf(word)),
		bind("pull_request.sign_commits", &c.PullRequest.SignCommits, boolean),
		bind("pull_request.ready_when_green", &c.PullRequest.ReadyWhenGreen, boolean),
		bind("pull_request.resolve_threads", &c.PullRequest.ResolveThreads, boolean),
		bind("ci.enabled", &c.CI.Enabled, boolean),
		bind("ci.timeout", &c.CI.Timeout, duration),
		bind("ci.start_timeout", &c.CI.StartTimeout, duration),
		bind("ci.poll_interval", &c.CI.PollInterval, duration),
	)
}

// anyName stands in the table for the names that the user gives to a section's entries.
const anyName = "NAME"

// addEntry makes an entry of a section that has anyName, and returns its keys.
func (c *Config) addEntry(section, name string) keyTable {
	if section == "providers" {
		return addTo(&c.Providers, name).keys(join(section, name))
	}
	return addTo(&c.MCP.Servers, name).keys(join(section, name))
}

func addTo[T any](entries *map[string]*T, name string) *T {
	if *entries == nil {
		*entries = map[string]*T{}
	}
	(*entries)[name] = new(T)
	return (*entries)[name]
}

// operatorOnly tells the keys that decide what a run can reach on the machine and the network.
func operatorOnly(name string) bool {
	return slices.Contains([]string{
		"provider", "providers", "mcp", "models.allow_same_family", "acp", "sandbox", "tools", "prices", "repository.env_passthrough",
		"polish.official_documentation_origins", "polish.practice_reference_urls",
	}, name)
}

// children lists the names directly under a section. The top level is "".
func (t keyTable) children(section string) []string {
	var names []string
	for _, k := range t {
		if rest, ok := strings.CutPrefix(k.name, join(section, "")); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// nearest finds the known key that a name under section was most likely meant
// to be. It looks in other sections too, for a line with the wrong indent.
func (t keyTable) nearest(section, name string) string {
	name = strings.ToLower(shorten(name))
	distance := func(known string) []int {
		own := levenshtein.ComputeDistance(lastPart(name), strings.ToLower(lastPart(known)))
		if known != join(section, lastPart(known)) {
			own = 2*own + 1
		}
		return []int{own, levenshtein.ComputeDistance(join(section, name), strings.ToLower(known))}
	}
	return slices.MinFunc(t.descendants(""), func(a, b string) int { return slices.Compare(distance(a), distance(b)) })
}

func (t keyTable) descendants(section string) []string {
	var names []string
	for _, child := range t.children(section) {
		name := join(section, child)
		names = append(append(names, name), t.descendants(name)...)
	}
	return names
}

func join(section, name string) string {
	if section == "" {
		return name
	}
	return section + "." + name
}

func lastPart(name string) string {
	return name[strings.LastIndex(name, ".")+1:]
}

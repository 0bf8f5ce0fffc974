package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"gh-factory/runtime/lazy"
)

// Workflow is what can be read back from one that init wrote, and that people may have edited since.
type Workflow struct {
	On struct {
		WorkflowRun struct{ Branches []string } `yaml:"workflow_run"`
	}
	Env  map[string]string
	Jobs map[string]job
}

type job struct {
	If               string
	Env, Permissions map[string]string
	Steps            []step
}

type step struct {
	Uses      string
	With, Env map[string]string
}

// ReadWorkflow leaves out each part that has another form than init gives it.
func ReadWorkflow(content []byte) (w Workflow) {
	_ = yaml.Unmarshal(content, &w)
	return w
}

// Runtime is empty when the workflow does not say.
func (w Workflow) Runtime() string { return strings.ToLower(w.Env["FACTORY_RUNTIME"]) }

// CallsCopilot reports whether the build job's own token may.
func (w Workflow) CallsCopilot() bool {
	return w.Jobs["build"].Permissions["copilot-requests"] == "write"
}

var reviewedPrefix = lazy.Regexp(`startsWith\(github\.event\.pull_request\.head\.ref, '([^']*)'\)`)

// Hears is false when the workflow's conditions are sure to pass over CI or reviews on the branch.
func (w Workflow) Hears(branch string) bool {
	if filters := w.On.WorkflowRun.Branches; len(filters) > 0 && !slices.ContainsFunc(filters, func(filter string) bool { return mayMatch(filter, branch) }) {
		return false
	}
	prefixes := reviewedPrefix().FindAllStringSubmatch(w.Jobs["admit"].If, -1)
	return prefixes == nil || slices.ContainsFunc(prefixes, func(match []string) bool {
		return strings.HasPrefix(strings.ToLower(branch), strings.ToLower(match[1]))
	})
}

// mayMatch knows a filter's asterisks, and trusts one that has other marks.
func mayMatch(filter, branch string) bool {
	if strings.ContainsAny(filter, `?+[!\`) {
		return true
	}
	matched, _ := regexp.MatchString("^"+strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*").Replace(regexp.QuoteMeta(filter))+"$", branch)
	return matched
}

// PublishesAsAnother reports whether the publish job may have a token or a git identity that the admit job lacks.
func (w Workflow) PublishesAsAnother() bool {
	publishes := func(s step) bool { return strings.EqualFold(s.With["phase"], "publish") }
	for _, j := range w.Jobs {
		if slices.ContainsFunc(j.Steps, publishes) {
			return len(j.Env) > 0 || slices.ContainsFunc(j.Steps, func(s step) bool {
				return len(s.Env) > 0 || s.With["github-token"] != "" || !publishes(s) && !strings.HasPrefix(s.Uses, "actions/checkout@")
			})
		}
	}
	return false
}

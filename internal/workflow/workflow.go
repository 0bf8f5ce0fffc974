// Package workflow reads what a repository's GitHub Actions do for a pull request, on one Linux leg of each job. It runs nothing.
package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"gopkg.in/yaml.v3"
)

// Folder holds the workflows.
const Folder = ".github/workflows"

// Job is the steps of one job, with those of local actions and workflows in their places.
type Job struct {
	// Source names the file and the job.
	Source, Name string
	// Prepares is set for the job in which Copilot's own agent gets its tools.
	Prepares bool
	// Obstacle says why none of it can run here. Remote is set when that is because it is defined in another repository.
	Obstacle string
	Remote   bool
	// OtherLeg is set for a further leg of a matrix, whose scripts or folders differ from the first's.
	OtherLeg bool
	// SeesSecret is set when it or its workflow has one in a variable.
	SeesSecret bool
	Steps      []Step
}

// Step has its expressions filled in, with Unknown and Secret where that cannot be done.
type Step struct {
	Name, Run, Uses, Dir string
	With, Env            map[string]string
	// Varies is set when its inputs come from the matrix.
	Varies bool
	// Obstacle says why it is no check to hold a change to.
	Obstacle string
}

// ActionOf is what a step uses, in lower case and without its version.
func ActionOf(uses string) string {
	name, _, _ := strings.Cut(uses, "@")
	return strings.ToLower(name)
}

// Read gives a file's text, or "" when there is none.
type Read func(file string) string

// deepest is past GitHub's own limit on nesting, and ends a cycle.
const deepest = 10

// Jobs lists those of the files that a pull request or a push to its branch starts. If none is, it takes those that any push starts.
func Jobs(files []string, read Read) (jobs []Job, warnings []string) {
	var pushed []Job
	for _, file := range files {
		if extension := path.Ext(file); extension != ".yml" && extension != ".yaml" {
			continue
		}
		parsed, err := parse(read(file))
		switch {
		case err != nil:
			warnings = append(warnings, fmt.Sprintf("%s gives no checks: %v", file, err))
		case strings.HasPrefix(path.Base(file), "copilot-setup-steps."):
			for _, job := range jobsOf(file, parsed, nil, read, 0) {
				job.Prepares = true
				jobs = append(jobs, job)
			}
		case startedBy(parsed, "pull_request", true) || startedBy(parsed, "push", false):
			jobs = append(jobs, jobsOf(file, parsed, nil, read, 0)...)
		case startedBy(parsed, "push", true):
			pushed = append(pushed, jobsOf(file, parsed, nil, read, 0)...)
		}
	}
	if !slices.ContainsFunc(jobs, func(job Job) bool { return !job.Prepares }) {
		jobs = append(jobs, pushed...)
	}
	return jobs, warnings
}

// parse passes over the parser's complaints, as it does not know the newest keys. It does not know anchors either.
func parse(text string) (*actionlint.Workflow, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	room := 1 << 20
	if !resolveAliases(&document, &room, 0) {
		return nil, errors.New("its anchors repeat too much")
	}
	plain, err := yaml.Marshal(&document)
	parsed, _ := actionlint.Parse(plain)
	if err == nil && (parsed == nil || len(parsed.Jobs) == 0) {
		err = errors.New("it has no jobs")
	}
	return parsed, err
}

func resolveAliases(node *yaml.Node, room *int, depth int) bool {
	if node.Kind == yaml.AliasNode {
		*node = *node.Alias
	}
	node.Anchor = ""
	*room--
	return *room > 0 && depth < 100 && !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !resolveAliases(child, room, depth+1) })
}

// startedBy leaves out a workflow that waits for a label or a merge, and one for tags alone.
func startedBy(parsed *actionlint.Workflow, name string, onSomeBranches bool) bool {
	return slices.ContainsFunc(parsed.On, func(event actionlint.Event) bool {
		hook, is := event.(*actionlint.WebhookEvent)
		return is && hook.EventName() == name && (hook.Tags == nil || hook.Branches != nil) && (onSomeBranches || hook.Branches == nil) &&
			(len(hook.Types) == 0 || slices.ContainsFunc(hook.Types, func(t *actionlint.String) bool { return t.Value == "opened" || t.Value == "synchronize" }))
	})
}

func text(s *actionlint.String) string { return cmp.Or(s, &actionlint.String{}).Value }

func jobsOf(file string, parsed *actionlint.Workflow, inputs map[string]value, read Read, depth int) (jobs []Job) {
	asWritten := func(a, b *actionlint.Job) int { return cmp.Or(a.Pos.Line-b.Pos.Line, a.Pos.Col-b.Pos.Col) }
	for _, job := range slices.SortedFunc(maps.Values(parsed.Jobs), asWritten) {
		var best, ordinary []Job
		bestRank := rank{}
		for _, leg := range legsOf(job) {
			c := scope{"matrix": leg, "inputs": {fields: inputs}}.withEnv(parsed.Env)
			if !c.holds(job.If) {
				continue
			}
			found := c.withEnv(job.Env).job(file, parsed, job, read, depth)
			r := rankOf(leg, found)
			if best == nil || r.compare(bestRank) > 0 {
				best, bestRank = found, r
			}
			if r.obstacles+r.oddities == 0 {
				ordinary = append(ordinary, found...)
			}
		}
		// A matrix can also list tasks or folders, and then each leg is another check.
		const mostKinds = 12
		for _, other := range ordinary {
			if other.OtherLeg = true; len(best) < mostKinds && !slices.ContainsFunc(best, other.runsAs) {
				best = append(best, other)
			}
		}
		jobs = append(jobs, best...)
	}
	return jobs
}

func (j Job) runsAs(other Job) bool {
	return slices.EqualFunc(j.Steps, other.Steps, func(a, b Step) bool { return a.Run == b.Run && a.Dir == b.Dir })
}

func (c scope) job(file string, parsed *actionlint.Workflow, job *actionlint.Job, read Read, depth int) []Job {
	found := Job{Source: file + ": " + text(job.ID), Name: text(job.ID) + " " + c.fill(text(job.Name))}
	if call := job.WorkflowCall; call != nil {
		local, isLocal := strings.CutPrefix(text(call.Uses), "./")
		called, err := parse(read(local))
		if !isLocal || err != nil || depth == deepest {
			found.Obstacle, found.Remote, found.Steps = "it is defined outside this repository", true, []Step{{Uses: text(call.Uses)}}
			return []Job{found}
		}
		inputs := map[string]value{}
		if event, declared := called.FindWorkflowCallEvent(); declared {
			for _, input := range event.Inputs {
				inputs[input.ID] = value{text: c.fill(text(input.Default))}
			}
		}
		for name, input := range call.Inputs {
			inputs[name] = value{text: c.fill(text(input.Value))}
		}
		return jobsOf(local, called, inputs, read, depth+1)
	}
	switch {
	case !c.onLinux(job.RunsOn):
		found.Obstacle = "it does not run on Linux"
	case job.Environment != nil:
		found.Obstacle = "it deploys, or needs an environment's secrets"
	case c.isTrue(job.ContinueOnError):
		found.Obstacle = MayFail
	}
	var defaults actionlint.DefaultsRun
	for _, given := range []*actionlint.Defaults{parsed.Defaults, job.Defaults} {
		if given != nil && given.Run != nil {
			defaults.Shell, defaults.WorkingDirectory = cmp.Or(given.Run.Shell, defaults.Shell), cmp.Or(given.Run.WorkingDirectory, defaults.WorkingDirectory)
		}
	}
	found.Steps = c.steps(job.Steps, defaults, read, depth)
	found.SeesSecret = c.needsSecret(parsed.Env) || c.needsSecret(job.Env)
	found.moveToCheckout()
	return []Job{found}
}

// MayFail is an obstacle.
const MayFail = "CI lets it fail"

func (c scope) onLinux(runner *actionlint.Runner) bool {
	runner = cmp.Or(runner, &actionlint.Runner{})
	return !slices.ContainsFunc(append(slices.Clip(runner.Labels), runner.LabelsExpr), func(label *actionlint.String) bool {
		return otherSystem().MatchString(c.fill(text(label)))
	})
}

// moveToCheckout makes the steps' folders relative to the repository, wherever the job puts that.
func (j *Job) moveToCheckout() {
	top := "."
	for _, step := range j.Steps {
		switch other, dir := step.With["repository"], path.Join(".", strings.TrimPrefix(step.With["path"], Workspace)); {
		case ActionOf(step.Uses) != "actions/checkout":
		case other == "" || other == Unknown:
			top = dir
		case dir == ".":
			j.Obstacle = "it checks another repository"
		}
	}
	for i := range j.Steps {
		if dir, inside := strings.CutPrefix(j.Steps[i].Dir+"/", top+"/"); inside {
			j.Steps[i].Dir = path.Clean(dir)
		}
	}
}

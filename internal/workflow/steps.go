package workflow

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"gopkg.in/yaml.v3"

	"gh-factory/runtime/lazy"
)

func (c scope) steps(steps []*actionlint.Step, defaults actionlint.DefaultsRun, read Read, depth int) (found []Step) {
	for _, given := range steps {
		own := c.withEnv(given.Env)
		if !own.holds(given.If) {
			continue
		}
		step := Step{Name: own.fill(text(given.Name)), Dir: ".", With: map[string]string{}, Env: map[string]string{}}
		for _, variable := range own["env"].fields {
			step.Env[variable.name] = variable.text
		}
		if own.isTrue(given.ContinueOnError) {
			step.Obstacle = MayFail
		} else if own.needsSecret(given.Env) {
			step.Obstacle = NeedsSecret
		}
		switch exec := given.Exec.(type) {
		case *actionlint.ExecRun:
			step.Run = own.fill(text(exec.Run))
			step.Dir = path.Join(".", strings.TrimPrefix(own.fill(text(cmp.Or(exec.WorkingDirectory, defaults.WorkingDirectory))), Workspace))
			if shell := own.fill(text(cmp.Or(exec.Shell, defaults.Shell))); shell != "" && !strings.HasPrefix(shell, "bash") && !strings.HasPrefix(shell, "sh") {
				step.Obstacle = "it is not a bash script"
			}
		case *actionlint.ExecAction:
			step.Uses = text(exec.Uses)
			for name, input := range exec.Inputs {
				step.With[name], step.Varies = own.fill(text(input.Value)), step.Varies || strings.Contains(text(input.Value), "matrix.")
			}
			if exec.Args != nil {
				step.With["args"] = own.fill(exec.Args.Value)
			}
			if inner := own.composite(step, read, depth); inner != nil {
				found = append(found, inner...)
				continue
			}
		}
		found = append(found, step)
	}
	return found
}

// NeedsSecret is an obstacle.
const NeedsSecret = "it needs a secret"

// incidental are the secrets that only lift a rate limit, or serve a cache or an upload of coverage.
var incidental = lazy.Regexp(`(?i)github[._]token|gh_token|codecov|coveralls|cc_test|codspeed|sonar|turbo|nx_cloud|develocity|gradle_|cache`)

func (c scope) needsSecret(env *actionlint.Env) bool {
	return env != nil && slices.ContainsFunc(slices.Collect(maps.Values(env.Vars)), func(variable *actionlint.EnvVar) bool {
		return strings.Contains(c.fill(text(variable.Value)), Secret) && !incidental().MatchString(text(variable.Name)+" "+text(variable.Value))
	})
}

// composite is nil unless the step uses a composite action of this repository. Its steps are parsed as a job's.
func (c scope) composite(step Step, read Read, depth int) []Step {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps yaml.Node }
	}
	dir, isLocal := strings.CutPrefix(step.Uses, "./")
	if !isLocal || depth == deepest || yaml.Unmarshal([]byte(cmp.Or(read(path.Join(dir, "action.yml")), read(path.Join(dir, "action.yaml")))), &action) != nil || action.Runs.Steps.IsZero() {
		return nil
	}
	asJob, _ := yaml.Marshal(map[string]map[string]map[string]*yaml.Node{"jobs": {"action": {"steps": &action.Runs.Steps}}}) // It came from YAML.
	parsed, err := parse(string(asJob))
	if err != nil {
		return nil
	}
	inputs, inner := map[string]value{}, maps.Clone(c)
	for name, input := range action.Inputs {
		name = strings.ToLower(name)
		inputs[name] = value{text: cmp.Or(step.With[name], c.fill(input.Default))}
	}
	inner["inputs"] = value{fields: inputs}
	steps := inner.steps(parsed.Jobs["action"].Steps, actionlint.DefaultsRun{}, read, depth+1)
	for i := range steps {
		steps[i].Obstacle, steps[i].Varies = cmp.Or(step.Obstacle, steps[i].Obstacle), step.Varies
	}
	return steps
}

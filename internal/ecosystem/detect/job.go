package detect

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/internal/workflow"
	"gh-factory/runtime/lazy"
)

var (
	// chore is an action that checks nothing.
	chore = lazy.Regexp(`checkout|cache|artifact|setup|install|toolchain|harden-runner|paths-filter|changed-files|skip-duplicate|alls-green|cancel|labeler|` +
		`github-script|codecov|coveralls|comment|-report|codeql-action/(init|autobuild|upload)`)
	variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)
)

func (r *reader) readJob(job workflow.Job) {
	var commands []command
	var setups []workflow.Step
	r.jobVariables = nil
	for _, step := range job.Steps {
		at := place{dir: step.Dir, source: job.Source, hint: step.Name}
		script := step.Run
		if step.With["phase"] == "verify" {
			continue // That is gh-factory itself.
		} else if step.Uses != "" {
			action := workflow.ActionOf(step.Uses)
			if scriptOf := r.Rules.CI.Actions[action]; scriptOf != nil {
				script = scriptOf(step.With)
			}
			if setup, found := r.Rules.CI.Setups[action]; found {
				setups = append(setups, step)
				if setup.Obstacle != nil {
					job.Obstacle = cmp.Or(job.Obstacle, setup.Obstacle(step.Uses, step.With))
				}
			} else if script == "" && (job.Remote || !chore().MatchString(action)) {
				commands = append(commands, command{place: at, text: action, kind: scan.Lint, obstacle: "it is an action, which only GitHub can run"})
			}
			at.dir = path.Join(at.dir, cmp.Or(step.With["working-directory"], step.With["working_directory"]))
		}
		at.variables = exported(append(r.variablesOf(step, script), r.jobVariables...)...)
		for _, c := range r.read(script, &at) {
			if c.kind == "" && c.obstacle == "" {
				c.kind = kindByName(step.Name)
			}
			if c.obstacle = cmp.Or(step.Obstacle, c.obstacle); job.SeesSecret && c.kind == scan.Test {
				c.obstacle = cmp.Or(c.obstacle, workflow.NeedsSecret)
			}
			c.ofOtherLeg = job.OtherLeg
			commands = append(commands, c)
		}
	}
	for i := range commands {
		commands[i].obstacle = cmp.Or(job.Obstacle, commands[i].obstacle)
	}
	r.partial = r.partial || job.Remote
	switch {
	case job.Prepares:
		for _, c := range commands {
			if c.kind == scan.Installs && c.obstacle == "" {
				r.provide(c.first, nil)
			}
		}
		r.noteSetups(setups, true)
	case job.Obstacle != "":
		// What stands in the way is the job's, so it is listed once.
		if slices.ContainsFunc(commands, command.matters) {
			listed := command{place: place{source: job.Source}, text: "the job " + job.Source[strings.LastIndexByte(job.Source, '/')+1:]}
			r.skip(listed, job.Obstacle)
		}
	default:
		before := len(r.checks)
		if tests := r.take(commands); len(r.checks) > before {
			r.noteSetups(setups, tests)
		}
	}
}

// variablesOf keeps a secret's only if the script names it, and then the script is not taken.
func (r *reader) variablesOf(step workflow.Step, script string) (variables []string) {
	folders := strings.NewReplacer(workflow.Workspace, `'"`+workflow.Workspace+`"'`, workflow.Temp, `'"`+workflow.Temp+`"'`)
	for _, name := range slices.Sorted(maps.Keys(step.Env)) {
		text, named := step.Env[name], strings.Contains(script, "$"+name) || strings.Contains(script, "${"+name)
		needless := !named && (text == "" || strings.Contains(text, workflow.Secret) || r.matches(r.Rules.CI.Incidental, name))
		if variableName().MatchString(name) && !strings.Contains(text, workflow.Unknown) && !needless {
			variables = append(variables, name+"="+folders.Replace(scan.Quote(text)))
		}
	}
	return variables
}

// noteSetups keeps the first step for each tool, and prefers that of a job with tests. A version that a matrix varies is no pin.
func (r *reader) noteSetups(steps []workflow.Step, preferred bool) {
	for _, step := range steps {
		setup := r.Rules.CI.Setups[workflow.ActionOf(step.Uses)]
		known := slices.IndexFunc(r.Profile.SetupSteps, func(s scan.SetupStep) bool { return s.Tool == setup.Tool })
		if known >= 0 && (!preferred || r.preferred[setup.Tool]) {
			continue
		}
		// Other jobs would trust what this one cached.
		with := maps.Clone(step.With)
		maps.DeleteFunc(with, func(name, text string) bool {
			return strings.Contains(name, "cache") || strings.Contains(text, "${") || strings.Contains(text, workflow.Unknown) || strings.Contains(text, workflow.Secret)
		})
		found := scan.SetupStep{Tool: setup.Tool, Uses: step.Uses, With: with}
		if step.Varies {
			delete(with, setup.VersionInput) // The first of a matrix is as a rule the oldest that still works.
		}
		if r.preferred[setup.Tool] = preferred; known >= 0 {
			r.Profile.SetupSteps[known] = found
		} else {
			r.Profile.SetupSteps = append(r.Profile.SetupSteps, found)
		}
		if version := with[setup.VersionInput]; preferred && version != "" {
			r.Profile.Pins = append(r.Profile.Pins, scan.Tool{Name: setup.Tool, Version: version, Source: scan.SourceCI})
		}
	}
}

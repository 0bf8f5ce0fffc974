package role

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
)

// ProjectPlanner splits a goal into tasks.
const ProjectPlanner = "project_planner"

const maxTasks = 12

// Breakdown is the project planner's artifact.
type Breakdown struct {
	Title     string   `json:"title" jsonschema:"The whole change, as a commit's subject"`
	Summary   string   `json:"summary" jsonschema:"What the whole change does, and why"`
	Tasks     []Part   `json:"tasks,omitempty"`
	Questions []string `json:"questions,omitempty" jsonschema:"In the place of tasks, when only the goal's owner can decide"`
}

// Part is a task of a Breakdown.
type Part struct {
	ID          string   `json:"id" jsonschema:"A short name, such as parse-dates"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	DependsOn   []string `json:"depends_on,omitempty" jsonschema:"Ids of the tasks whose code this one needs"`
}

// Role implements Artifact.
func (Breakdown) Role() string { return ProjectPlanner }

func (b Breakdown) check(Brief) error {
	problems := []error{needText("title", b.Title), needText("summary", b.Summary)}
	switch {
	case len(b.Questions) > 0 && len(b.Tasks) == 0:
		return errors.Join(append(problems, needItems("questions", b.Questions))...)
	case len(b.Questions) > 0:
		return errors.New("give tasks or questions, not both")
	case len(b.Tasks) == 0 || len(b.Tasks) > maxTasks:
		return fmt.Errorf("tasks must have 1 to %d entries, and has %d", maxTasks, len(b.Tasks))
	}
	isID := regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,29}$`).MatchString
	for i, task := range b.Tasks {
		if !isID(task.ID) || has(b.Tasks[:i], task.ID) {
			problems = append(problems, fmt.Errorf("the id %q must be unique, and 1 to 30 lower-case letters, digits or hyphens", task.ID))
		}
		problems = append(problems, needText(fmt.Sprintf("tasks[%d].title", i), task.Title), needText(fmt.Sprintf("tasks[%d].description", i), task.Description))
		for _, id := range task.DependsOn {
			if !has(b.Tasks, id) {
				problems = append(problems, fmt.Errorf("%s depends on %q, which is no task's id", task.ID, id))
			}
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	var stuck []string
	ordered := b.Ordered()
	for _, task := range b.Tasks {
		if !has(ordered, task.ID) {
			stuck = append(stuck, task.ID)
		}
	}
	if stuck != nil {
		return fmt.Errorf("depends_on has a cycle, so these could never start: %s", strings.Join(stuck, ", "))
	}
	return nil
}

// Ordered puts each task after those that it depends on, and otherwise keeps the planner's order. It leaves out what a cycle holds up.
func (b Breakdown) Ordered() (ordered []Part) {
	for {
		next := slices.IndexFunc(b.Tasks, func(task Part) bool {
			return !has(ordered, task.ID) && !slices.ContainsFunc(task.DependsOn, func(id string) bool { return !has(ordered, id) })
		})
		if next < 0 {
			return ordered
		}
		ordered = append(ordered, b.Tasks[next])
	}
}

func has(tasks []Part, id string) bool {
	return slices.ContainsFunc(tasks, func(task Part) bool { return task.ID == id })
}

// Describe words a project's change as its commit does.
func (b Breakdown) Describe(project *record.Project) (title, summary string) {
	summary = b.Summary + "\n"
	for _, task := range project.Tasks {
		if mark, shown := map[record.TaskStatus]string{record.TaskIntegrated: "", record.TaskLeftOut: "Not done: "}[task.Status]; shown {
			summary += "\n- " + mark + task.Title
		}
	}
	return markdown.OneLine(b.Title), summary
}

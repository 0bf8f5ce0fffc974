package role

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/internal/markdown"
)

const planHelp = `<!-- Edit anything, then resume the run. Scope lists every file or folder that may change, and Dependencies
each package to add, change or remove. All other text goes to the implementer as it is. -->`

// Markdown is the plan as a person edits it. The model's prose is quoted, so none of its lines can start a section.
func (p Plan) Markdown(title, proposal string) string {
	quote := func(text string) string {
		return "> " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n> ") + "\n"
	}
	list := func(items []string, mark func(int) string) (text string) {
		for i, item := range items {
			text += mark(i) + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n    ") + "\n"
		}
		return text
	}
	bullet := func(int) string { return "- " }
	text := fmt.Sprintf("# Plan: %s\n\n%s\n\n%s", markdown.OneLine(title), planHelp, quote(p.Summary))
	if strings.TrimSpace(proposal) != "" {
		text += "\n## Approach\n\n" + quote(proposal)
	}
	return fmt.Sprintf("%s\n## Steps\n\n%s\n## Tests\n\n%s\n## Scope\n\n%s\n## Dependencies\n\n%s", text,
		list(p.Steps, func(i int) string { return fmt.Sprint(i+1, ". ") }), quote(p.TestStrategy), list(p.Scope, bullet), list(p.Dependencies, bullet))
}

// ReadPlan takes the two lists that the controller enforces. All the rest, steps and tests too, is the plan's Summary.
func ReadPlan(text string) (plan Plan, err error) {
	var (
		heading = regexp.MustCompile(`^ {0,3}#{1,6}[\pZ\t]*(.*?)[\pZ\t:#]*$`)
		bullet  = regexp.MustCompile(`^[\pZ\t]*(?:[-*+•]|\d+[.)])(?:[\pZ\t]+|$)`)
		fence   = regexp.MustCompile("^ {0,3}(```|~~~)")
	)
	lists := map[string]*[]string{"scope": &plan.Scope, "dependencies": &plan.Dependencies}
	var list *[]string
	var prose, seen []string
	fenced := false
	for i, line := range strings.Split(text, "\n") {
		fenced = fenced != fence.MatchString(line)
		if match := heading.FindStringSubmatch(line); match != nil && !fenced {
			name := strings.ToLower(strings.Trim(match[1], "*_"))
			if list = lists[name]; list != nil && slices.Contains(seen, name) {
				return plan, fmt.Errorf("line %d is a second heading %q: keep one list", i+1, match[1])
			}
			if seen = append(seen, name); list != nil {
				continue
			}
		}
		switch item := strings.TrimSpace(bullet.ReplaceAllString(line, "")); {
		case list == nil:
			prose = append(prose, strings.TrimRight(line, " \t"))
		case saysNothing(item) && item != ".":
		case !bullet.MatchString(line) && strings.HasPrefix(line, "    ") && len(*list) > 0:
			(*list)[len(*list)-1] += " " + item
		case !bullet.MatchString(line):
			return plan, fmt.Errorf("line %d is in a list, and is no item: start it with \"- \", or put a heading above it", i+1)
		default:
			*list = append(*list, item)
		}
	}
	for i, name := range plan.Scope {
		plan.Scope[i] = strings.Trim(name, "`")
	}
	summary := regexp.MustCompile(`(?s)<!-- Edit anything.*?-->`).ReplaceAllString(strings.Join(prose, "\n"), "")
	plan.Summary = strings.TrimSpace(regexp.MustCompile(`\n{3,}`).ReplaceAllString(summary, "\n\n"))
	switch {
	case fenced:
		return plan, errors.New("a code fence is never closed: close it")
	case len(plan.Scope) == 0:
		return plan, errors.New(`the plan has no scope: list what may change under the heading "## Scope", or give "- ." for everything`)
	case plan.Summary == "":
		return plan, errors.New("the plan says nothing but its scope: write what is to be done")
	}
	return plan, checkScope(plan.Scope)
}

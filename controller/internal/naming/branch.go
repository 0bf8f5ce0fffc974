// Package naming fills in the templates for a pull request's branch and for its commit messages.
package naming

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gh-factory/runtime/lazy"
)

// Branch is a template for a branch's name. The empty one, which older runs hold, is DefaultBranch.
type Branch string

// DefaultBranch numbers even a task's first branch: git would read factory/TASK as the ledger, refs/factory/TASK.
const DefaultBranch Branch = "factory/{task}-v{version}"

const (
	task    = "{task}"
	version = "{version}"
)

var (
	placeholder = lazy.Regexp(`\{[^{}]*\}`)
	// branchPart is narrower than git's rule, so that a name needs no escaping in a workflow or a URL.
	branchPart  = lazy.Regexp(`^\w[\w.-]*$`)
	taskKey     = lazy.Regexp(`^[a-z0-9-]+$`)
	defaultName = lazy.Regexp(`^factory/([a-z0-9-]+)-v\d+$`)
)

// withPlaceholders takes them in any letter case, and refuses all but those that are known.
func withPlaceholders(text string, known ...string) (_ string, err error) {
	text = placeholder().ReplaceAllStringFunc(strings.TrimSpace(text), func(written string) string {
		found := strings.ToLower(strings.ReplaceAll(written, " ", ""))
		if !slices.Contains(known, found) {
			err = cmp.Or(err, fmt.Errorf("has the unknown placeholder %.40q: use %s", written, strings.Join(known, ", ")))
		}
		return found
	})
	return text, err
}

// ParseBranch checks a template. Its error continues a sentence that starts with the setting's name.
func ParseBranch(text string) (Branch, error) {
	const longest = 100 // With a task's name, it still fits in a file's name.
	text, err := withPlaceholders(text, task, version)
	name := Branch(text).Name("issue-1", 1)
	invalid := func(part string) bool {
		return !branchPart().MatchString(part) || strings.Contains(part, "..") || strings.HasSuffix(part, ".") || strings.HasSuffix(part, ".lock")
	}
	switch {
	case err != nil:
	case len(text) > longest:
		err = fmt.Errorf("is over the limit of %d characters", longest)
	case strings.Count(text, task) != 1:
		err = errors.New(`must hold {task} once, as in "feature/{task}"`)
	case strings.Contains(text, "}{"):
		err = errors.New("needs a separator between its placeholders, as in {task}-v{version}")
	case slices.ContainsFunc(strings.Split(name, "/"), invalid):
		err = fmt.Errorf("gives the name %q: use letters, digits and _ . - between single slashes, in a name that git accepts", name)
	case strings.HasPrefix(text, "refs/"):
		err = errors.New("must be the branch's own name: leave out refs/heads/")
	case text == "factory/"+task:
		err = errors.New("gives a name that git would take for the task's ledger: add -v{version}")
	}
	return Branch(text), err
}

func (b Branch) text() string { return string(cmp.Or(b, DefaultBranch)) }

// Name is a task's nth branch, from 1. A template without a version gets one from the second on.
func (b Branch) Name(key string, n int) string {
	text := b.text()
	if n > 1 && !strings.Contains(text, version) {
		text += "-v" + version
	}
	return strings.NewReplacer(task, key, version, strconv.Itoa(n)).Replace(text)
}

// Prefix is what every name starts with. It may be empty.
func (b Branch) Prefix() string {
	prefix, _, _ := strings.Cut(b.text(), "{")
	return prefix
}

// Filter matches every name, in the syntax of a workflow's branch filter.
func (b Branch) Filter() string {
	return strings.TrimSuffix(placeholder().ReplaceAllString(b.text(), "*"), "*") + "*"
}

// IsTask reports whether text could be a task's key.
func IsTask(text string) bool { return taskKey().MatchString(text) }

// DefaultTask undoes DefaultBranch. It is empty for any other name.
func DefaultTask(branch string) string {
	if match := defaultName().FindStringSubmatch(branch); match != nil {
		return match[1]
	}
	return ""
}

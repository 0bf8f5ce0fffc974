package naming

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"gh-factory/controller/internal/markdown"
)

// Message is a template for a commit's message. The empty one, which older runs hold, is DefaultMessage.
type Message string

// DefaultMessage leaves a message as it was written.
const DefaultMessage Message = "{title}\n\n{body}"

// ParseMessage checks a template. Its error continues a sentence that starts with the setting's name.
func ParseMessage(text string) (Message, error) {
	text, err := withPlaceholders(text, "{title}", "{body}", "{type}", "{issue}")
	if err == nil && strings.Contains(text, `\n`) {
		err = errors.New(`has \n as two characters: put the text in double quotes, which make that a line break`)
	}
	return Message(text), err
}

// Commit is what a message is made from.
type Commit struct {
	// Written is a title, an empty line and a body, which have been made inert.
	Written string
	// Kind is triage's, such as bug.
	Kind string
	// Issue is 0 for a task that has none.
	Issue int
}

// Fill ends in a line break, as git's own messages do.
func (m Message) Fill(commit Commit) string {
	text := string(cmp.Or(m, DefaultMessage))
	title, body, _ := strings.Cut(strings.TrimRight(commit.Written, "\n"), "\n\n")
	if !strings.HasPrefix(text, "{title}") {
		// After "fix: ", a title that starts with #9 would close that issue.
		title = strings.TrimPrefix(markdown.Inert("fix "+title), "fix ")
	}
	issue := ""
	if commit.Issue != 0 {
		issue = strconv.Itoa(commit.Issue)
	}
	// These are the types of Conventional Commits.
	kind := cmp.Or(map[string]string{"bug": "fix", "feature": "feat", "refactor": "refactor", "docs": "docs"}[commit.Kind], "chore")
	return strings.NewReplacer("{title}", title, "{body}", body, "{type}", kind, "{issue}", issue).Replace(text) + "\n"
}

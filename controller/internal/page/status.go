package page

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// Status is the status comment.
type Status struct {
	*record.Run
	// Command continues the run on one's own machine, and Comments do so in GitHub Actions, whose workflow run is at Log.
	Command, Log string
	Comments     []string
	// Account, which Revised wrote, follows the status.
	Account string
}

// questionsMark opens a line that GitHub does not show. No text can start a line with it, or end it early, as JSON escapes ">".
const questionsMark = "\n<!-- gh-factory:questions "

// Text writes the comment. It ends with the questions as data, for a later run.
func (s Status) Text() (string, error) {
	d := detail{prose: 8000, line: 500, listLength: 20}
	text, err := render("status.md.tmpl", s, d)
	text = strings.TrimSpace(text + "\n\n" + s.Account)
	var questions []string
	if s.Task.Issue != nil {
		questions = s.Task.Issue.Asked
	}
	if s.Hold != nil {
		questions = slices.Concat(questions, s.Hold.Questions)
	}
	shown := make([]string, len(questions))
	for i, question := range questions {
		// The data is what a reader sees, and so mentions nobody.
		shown[i] = unescape(markdown.Line(clip(question, d.line)))
	}
	data, _ := json.Marshal(shown) // Strings always encode.
	// Half of the limit leaves room for the other marks. Without the data, the lists are read.
	if whole := text + "\n" + questionsMark + string(data) + " -->"; len(shown) > 0 && utf8.RuneCountInString(whole) <= maxCharacters/2 {
		text = whole
	}
	return text, err
}

var (
	questionList = lazy.Regexp(`(?m)^(?:Q|Earlier q)uestions:\r?\n((?:- .*\n)+)`)
	escape       = lazy.Regexp(`\\([[:punct:]])`)
)

func unescape(line string) string { return escape().ReplaceAllString(line, "$1") }

// Questions gives those that a status comment holds, oldest first. A comment without the data has them only in its lists.
func Questions(status string) (questions []string) {
	if _, data, found := strings.Cut(status, questionsMark); found && json.NewDecoder(strings.NewReader(data)).Decode(&questions) == nil {
		return questions
	}
	questions = nil
	for _, list := range slices.Backward(questionList().FindAllStringSubmatch(status, -1)) {
		for line := range strings.Lines(list[1]) {
			questions = append(questions, unescape(strings.TrimSpace(line[len("- "):])))
		}
	}
	return questions
}

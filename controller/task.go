package controller

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
)

const maxTaskBytes = 256 << 10

var (
	errTaskTooLong = errors.New("the task is over the limit of 256 KiB: shorten it, or commit long material and name its path")

	// preamble is what issue templates and note-taking tools put before a title.
	preamble   = regexp.MustCompile(`\A(?:\s*---[ \t]*\n[\w-]+:(?s:.*?)\n---[ \t]*(?:\n|\z))?(?:\s*<!--(?s:.*?)-->)*`)
	titleLine  = regexp.MustCompile(`(?m)^[\pZ\t]*(?:#{1,6}[\pZ\t]+)?(.*[\pL\pN].*?)(?:[\pZ\t]+#+)?[\pZ\t]*$(?:\n(?:===+|---+)[ \t]*$)?`)
	blankLines = regexp.MustCompile(`\A\s*\n`)
)

// ReadTask reads a task as Markdown or plain text: the first line of words is its title, and the rest its description.
func ReadTask(file io.Reader) (record.Task, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	// The slack is for the heading's mark and the line ends around the title.
	const slack = 16
	data, err := io.ReadAll(io.LimitReader(decoded, maxTaskBytes+slack))
	if err != nil {
		return record.Task{}, setupErrorf("read the task: %w", err)
	}
	if len(data) == maxTaskBytes+slack {
		return record.Task{}, asSetupError(errTaskTooLong)
	}
	text := unixLines(string(data))
	if err := checkText("task", text); err != nil {
		return record.Task{}, err
	}
	text = ansi.Strip(text)
	start := len(preamble.FindString(text))
	before, body := text[:start], text[start:]
	match := titleLine.FindStringSubmatchIndex(body)
	if match == nil {
		return record.Task{}, setupErrorf("the task is empty: start the file with a line that says what to do")
	}
	return record.Task{Title: body[match[2]:match[3]], Description: before + body[:match[0]] + body[match[1]:]}, nil
}

func decodeText(content []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return unixLines(string(decoded)), err
}

func unixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

func checkText(what, text string) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return setupErrorf("the %s is not UTF-8 text: save it as UTF-8", what)
	}
	return nil
}

// tidyTask gives a task from flags and one from a file the same form.
func tidyTask(task record.Task) (record.Task, error) {
	if err := checkText("task", task.Title+task.Description); err != nil {
		return task, err
	}
	// Pasted terminal output brings its colours along.
	task.Title, task.Description = markdown.OneLine(ansi.Strip(task.Title)), ansi.Strip(task.Description)
	task.Description = strings.TrimRight(blankLines.ReplaceAllString(unixLines(task.Description), ""), " \t\n")
	if len(task.Title)+len(task.Description) > maxTaskBytes {
		return task, asSetupError(errTaskTooLong)
	}
	if task.Title == "" {
		return task, setupErrorf("the task is empty: give an issue, or --title and --description, or --file")
	}
	return task, nil
}

// taskFile is the task as ReadTask takes it, with all that its owner has added.
func taskFile(task record.Task) []byte {
	text := fmt.Appendf(nil, "# %s\n\n%s\n", task.Title, task.Description)
	for _, answer := range task.Answers {
		text = fmt.Appendf(text, "\nQuestion: %s\n\nAnswer: %s\n", answer.Question, answer.Text)
	}
	for _, note := range task.Notes {
		text = fmt.Appendf(text, "\nGuidance: %s\n", note)
	}
	return text
}

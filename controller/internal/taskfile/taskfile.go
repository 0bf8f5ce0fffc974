// Package taskfile reads and writes a task, and other text that people save.
package taskfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// MaxBytes bounds a task with its answers and notes.
const MaxBytes = 256 << 10

var (
	// ErrTooLong reports a task of more than MaxBytes.
	ErrTooLong = errors.New("the task is over the limit of 256 KiB: shorten it, or commit long material and name its path")

	// preamble is what issue templates and note-taking tools put before a title.
	preamble  = lazy.Regexp(`\A(?:\s*---[ \t]*\n[\w-]+:(?s:.*?)\n---[ \t]*(?:\n|\z))?(?:\s*<!--(?s:.*?)-->)*`)
	titleLine = lazy.Regexp(`(?m)^[\pZ\t]*(?:#{1,6}[\pZ\t]+)?(.*[\pL\pN].*?)(?:[\pZ\t]+#+)?[\pZ\t]*$(?:\n(?:===+|---+)[ \t]*$)?`)
	// sentenceEnd is not the stop of "e.g." or "etc.".
	sentenceEnd = lazy.Regexp(`\pL{4}\. \p{Lu}`)
	blankLines  = lazy.Regexp(`\A\s*\n`)
)

// Read reads a task as Markdown or plain text: the first line of words is its title, and the rest its description.
func Read(file io.Reader) (record.Task, error) {
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	// The slack is for the heading's mark and the line ends around the title.
	const slack = 16
	data, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+slack))
	if err != nil {
		return record.Task{}, stop.Setupf("read the task: %w", err)
	}
	if len(data) == MaxBytes+slack {
		return record.Task{}, stop.Setup(ErrTooLong)
	}
	text := UnixLines(string(data))
	if err := CheckText("task", text); err != nil {
		return record.Task{}, err
	}
	text = ansi.Strip(text)
	start := len(preamble().FindString(text))
	before, body := text[:start], text[start:]
	match := titleLine().FindStringSubmatchIndex(body)
	if match == nil {
		return record.Task{}, stop.Setupf("the task is empty: start the file with a line that says what to do")
	}
	return record.Task{Title: body[match[2]:match[3]], Description: before + body[:match[0]] + body[match[1]:]}, nil
}

// Decode takes a file's text, with any byte order mark and any line ends.
func Decode(content []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return UnixLines(string(decoded)), err
}

// UnixLines makes every line end a line feed.
func UnixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// CheckText refuses what is not text, under the name what.
func CheckText(what, text string) error {
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return stop.Setupf("the %s is not UTF-8 text: save it as UTF-8", what)
	}
	return nil
}

// Tidy gives a task from flags and one from a file the same form.
func Tidy(task record.Task) (record.Task, error) {
	if err := CheckText("task", task.Title+task.Description); err != nil {
		return task, err
	}
	// Pasted terminal output brings its colours along.
	task.Title, task.Description = markdown.OneLine(ansi.Strip(task.Title)), ansi.Strip(task.Description)
	task.Description = strings.TrimRight(blankLines().ReplaceAllString(UnixLines(task.Description), ""), " \t\n")
	if len(task.Title)+len(task.Description) > MaxBytes {
		return task, stop.Setup(ErrTooLong)
	}
	if task.Title == "" {
		return task, stop.Setupf("the task is empty: give an issue, or --title and --description, or --file")
	}
	if short := shortTitle(task.Title); short != task.Title {
		task.Title, task.Description = short, strings.TrimSpace(task.Title+"\n\n"+task.Description)
	}
	return task, nil
}

// shortTitle is the first sentence of a line that is too long for a title, or else its first words.
func shortTitle(line string) string {
	const longest, wanted, shortest = 120, 72, 20
	if utf8.RuneCountInString(line) <= longest {
		return line
	}
	start := fmt.Sprintf("%.*s", wanted, line)
	if end := sentenceEnd().FindStringIndex(start[shortest:]); end != nil {
		return start[:shortest+end[0]+strings.IndexByte(start[shortest+end[0]:], '.')]
	}
	if end := strings.LastIndexByte(start, ' '); end > shortest {
		start = start[:end]
	}
	return strings.TrimRight(start, " ,;:") + "…"
}

// Render writes the task as Read takes it, with all that its owner has added.
func Render(task record.Task) []byte {
	text := fmt.Appendf(nil, "# %s\n\n%s\n", task.Title, task.Description)
	for _, answer := range task.Answers {
		text = fmt.Appendf(text, "\nQuestion: %s\n\nAnswer: %s\n", answer.Question, answer.Text)
	}
	for _, note := range task.Notes {
		text = fmt.Appendf(text, "\nGuidance: %s\n", note)
	}
	return text
}

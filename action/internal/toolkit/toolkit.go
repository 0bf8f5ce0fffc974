// Package toolkit speaks to the runner of GitHub Actions: inputs, outputs, the
// summary and workflow commands. It is all that a library for that would replace.
package toolkit

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"gh-factory/runtime/process"
)

// Runner is one step's view of its runner.
type Runner struct {
	out     io.Writer
	environ []string
	// resume is the word that lets the runner read commands again, or empty while it does.
	resume string
	// inGroup is whether a section of the log is open.
	inGroup bool
}

// New writes the log to out. Close it at the end.
func New(out io.Writer, environ []string) *Runner { return &Runner{out: out, environ: environ} }

// Getenv reads a variable of the step.
func (r *Runner) Getenv(name string) string { return process.Getenv(r.environ, name) }

// Input reads an input that action.yml put in the environment.
func (r *Runner) Input(name string) string {
	return r.Getenv("INPUT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
}

// Print logs text while the runner reads no commands, as it would find one even in the middle of a line.
func (r *Runner) Print(text string) {
	if r.resume == "" {
		r.resume = rand.Text()
		fmt.Fprintf(r.out, "::stop-commands::%s\n", r.resume)
	}
	fmt.Fprintln(r.out, printable(text))
}

// Close lets later steps give commands.
func (r *Runner) Close() {
	if r.resume != "" {
		fmt.Fprintf(r.out, "::%s::\n", r.resume)
		r.resume = ""
	}
}

func (r *Runner) command(name, data string) {
	r.Close()
	fmt.Fprintf(r.out, "::%s::%s\n", name, escapeData(data))
}

func escapeData(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

// printable also breaks the runner's older form of command.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "##[", "## ["))
}

// Group starts a section of the log, and ends the one before. Its title is the caller's own text.
func (r *Runner) Group(title string) {
	r.EndGroup()
	r.command("group", title)
	r.inGroup = true
}

// EndGroup ends the section that is open, if any.
func (r *Runner) EndGroup() {
	if r.inGroup {
		r.command("endgroup", "")
	}
	r.inGroup = false
}

// Mask hides each line of a secret in all later logs of the job.
func (r *Runner) Mask(secret string) {
	const shortest = 6 // A lone brace of a key file would be hidden everywhere.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortest {
			r.command("add-mask", line)
		}
	}
}

// Level is an annotation's weight.
type Level string

// The levels.
const (
	Notice  Level = "notice"
	Warning Level = "warning"
	Error   Level = "error"
)

// Annotation is a message that shows on the workflow run's page. File and Line are optional.
type Annotation struct {
	Level                Level
	Title, Message, File string
	Line                 int
}

// Annotate adds an annotation.
func (r *Runner) Annotate(a Annotation) {
	property := func(text string) string {
		return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(printable(text)))
	}
	name := fmt.Sprintf("%s title=%s", a.Level, property(a.Title))
	if a.File != "" {
		name += ",file=" + property(a.File)
	}
	if a.File != "" && a.Line > 0 {
		name += ",line=" + strconv.Itoa(a.Line)
	}
	r.command(name, printable(a.Message))
}

// SetOutput takes any value: its delimiter cannot be guessed.
func (r *Runner) SetOutput(name, value string) error {
	return r.appendTo("GITHUB_OUTPUT", fmt.Sprintf("%s<<%s\n%s\n%[2]s\n", name, rand.Text(), value))
}

// AddSummary adds Markdown to the job's summary. What would pass the runner's limit is cut from its end.
func (r *Runner) AddSummary(markdown string) error {
	const limit, cut = 1<<20 - 1<<10, "\n\nThe rest is left out: see report.md in the run's artifact."
	if len(markdown) > limit {
		markdown = markdown[:strings.LastIndexByte(markdown[:limit], '\n')+1] + cut
	}
	return r.appendTo("GITHUB_STEP_SUMMARY", markdown+"\n")
}

func (r *Runner) appendTo(variable, text string) error {
	file, err := os.OpenFile(r.Getenv(variable), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("write to %s: %w", variable, err)
	}
	_, err = io.WriteString(file, text)
	return errors.Join(err, file.Close())
}

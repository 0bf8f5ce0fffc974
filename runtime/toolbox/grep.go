package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxGrepLine keeps one minified file from filling the answer.
const maxGrepLine = 500

type outputMode string

const (
	modeContent outputMode = "content"
	modeFiles   outputMode = "files_with_matches"
	modeCount   outputMode = "count"
)

type grepArgs struct {
	Pattern     string     `json:"pattern"`
	Paths       pathList   `json:"paths,omitempty"`
	Glob        string     `json:"glob,omitempty" jsonschema:"File filter, such as *.go or !*_test.go"`
	OutputMode  outputMode `json:"output_mode,omitempty" jsonschema:"Default: files_with_matches"`
	IgnoreCase  bool       `json:"-i,omitempty"`
	LineNumbers *bool      `json:"-n,omitempty"`
	After       int        `json:"-A,omitempty"`
	Before      int        `json:"-B,omitempty"`
	Around      int        `json:"-C,omitempty"`
	HeadLimit   int        `json:"head_limit,omitempty"`
	Multiline   bool       `json:"multiline,omitempty"`
}

func (grepArgs) Shape(schema *jsonschema.Schema) {
	schema.Properties["paths"] = pathListSchema()
	schema.Properties["output_mode"].Enum = []any{string(modeContent), string(modeFiles), string(modeCount)}
}

func (t *Toolbox) grep(ctx context.Context, args grepArgs) (string, error) {
	ctx, cancel := withSearchDeadline(ctx)
	defer cancel()
	search, err := newSearch(ctx, args)
	if err != nil {
		return "", err
	}
	names, err := t.candidates(ctx, args.Paths, args.Glob)
	if err != nil {
		return "", err
	}
	var tooLarge, foreign []string
	for _, name := range names {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if search.found.full {
			break
		}
		if info, err := t.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, err := t.read(name)
		switch text := plain(content); {
		case err != nil && len(names) == 1:
			return "", err
		case errors.Is(err, errTooLarge):
			tooLarge = append(tooLarge, name)
		case err == nil && search.pattern.matches(text):
			// Matching again on the redacted text keeps a pattern from spelling out a secret.
			search.file(t.options.Redactor.String(name), t.redact(text))
		case err == nil && refuseMixing(text, args.Pattern) != nil && len(foreign) < maxListedMatches:
			foreign = append(foreign, name)
		}
	}
	var notes []string
	if len(tooLarge) > 0 {
		notes = append(notes, fmt.Sprintf("[Not searched, as %v: %s]", errTooLarge, strings.Join(tooLarge, ", ")))
	}
	if len(foreign) > 0 {
		notes = append(notes, fmt.Sprintf("[Only ASCII can be found in files that are not UTF-8, such as: %s]", strings.Join(foreign, ", ")))
	}
	return search.found.answer(ctx, strings.Join(notes, "\n"))
}

type search struct {
	args       grepArgs
	pattern    matcher
	found      results
	forProgram bool
}

func newSearch(ctx context.Context, args grepArgs) (*search, error) {
	flags := "m"
	if args.IgnoreCase {
		flags += "i"
	}
	if args.Multiline {
		flags += "s"
	}
	pattern, err := newMatcher("(?" + flags + ")" + args.Pattern)
	if err != nil {
		return nil, fmt.Errorf("%w; escape literal punctuation with \\, and use no lookaround or backreference", err)
	}
	args.Before, args.After = max(cmp.Or(args.Before, args.Around), 0), max(cmp.Or(args.After, args.Around), 0)
	if args.OutputMode == "" && (args.Before > 0 || args.After > 0) {
		args.OutputMode = modeContent
	}
	return &search{args: args, pattern: pattern, found: newResults(ctx, args.HeadLimit), forProgram: inProgram(ctx)}, nil
}

func (s *search) file(name, text string) {
	if text == "" {
		return
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	hits := s.matchingLines(text, lines)
	switch {
	case len(hits) == 0:
	case s.args.OutputMode == modeContent:
		s.show(name, lines, hits)
	case s.args.OutputMode == modeCount:
		s.found.add(fmt.Sprintf("%s:%d", name, len(hits)))
	default:
		s.found.add(name)
	}
}

// matchingLines returns indexes into lines, in order.
func (s *search) matchingLines(text string, lines []string) []int {
	var hits []int
	if !s.args.Multiline {
		for i, line := range lines {
			if s.pattern.matches(line) {
				hits = append(hits, i)
			}
		}
		return hits
	}
	line, counted := 0, 0
	for _, match := range s.pattern.FindAllStringIndex(text, -1) {
		line, counted = line+strings.Count(text[counted:match[0]], "\n"), match[0]
		last := line + strings.Count(strings.TrimSuffix(text[match[0]:match[1]], "\n"), "\n")
		for i := line; i <= min(last, len(lines)-1); i++ {
			hits = append(hits, i)
		}
	}
	return slices.Compact(hits)
}

// show prints as grep does: colons on a match, hyphens on context, and -- between groups.
func (s *search) show(name string, lines []string, hits []int) {
	next := 0
	for _, hit := range hits {
		first, last := max(hit-s.args.Before, next), hit+min(s.args.After, len(lines)-1-hit)
		if (s.args.Before > 0 || s.args.After > 0) && s.found.lines > 0 && (next == 0 || first > next) {
			s.found.add("--")
		}
		for i := first; i <= last && !s.found.full; i++ {
			mark := "-"
			if _, isHit := slices.BinarySearch(hits, i); isHit {
				mark = ":"
			}
			prefix := name + mark
			if mark == "-" && !s.forProgram && (s.args.LineNumbers == nil || *s.args.LineNumbers) {
				prefix = "" // The match has the name, which may be longer than the line.
			}
			if s.args.LineNumbers == nil || *s.args.LineNumbers {
				prefix += fmt.Sprint(i+1, mark)
			}
			s.found.add(prefix + s.excerpt(lines[i]))
		}
		next = last + 1
	}
}

// excerpt keeps the part of a long line that holds its first match.
func (s *search) excerpt(line string) string {
	line = strings.ToValidUTF8(line, "\ufffd")
	if len(line) <= maxGrepLine {
		return line
	}
	start := 0
	if match := s.pattern.FindStringIndex(line); match != nil {
		start = runeStart(line, max(match[0]-maxGrepLine/4, 0))
	}
	end := runeStart(line, min(start+maxGrepLine, len(line)))
	return fmt.Sprintf("%s [bytes %d-%d of a line of %d]", line[start:end], start+1, end, len(line))
}

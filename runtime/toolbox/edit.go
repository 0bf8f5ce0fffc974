package toolbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"gh-factory/runtime/redact"
)

const (
	maxListedMatches = 20
	maxHintBytes     = 4 << 10
)

var viewLineNumber = regexp.MustCompile(`(?m)^\d+\. ?`)

type editArgs struct {
	Path   string `json:"path"`
	OldStr string `json:"old_str"`
	NewStr string `json:"new_str"`
}

func (t *Toolbox) edit(_ context.Context, args editArgs) (string, error) {
	name, err := t.resolve(args.Path)
	if err != nil {
		return "", err
	}
	old, err := t.read(name)
	if err != nil {
		return "", err
	}
	text, target := plain(old), plain(args.OldStr)
	start := strings.Index(text, target)
	switch {
	case target == "":
		return "", errors.New("old_str is empty: quote the text to replace, or use create for a whole file")
	case target == withLF(args.NewStr):
		return "", errors.New("old_str and new_str are the same, so nothing would change")
	case start < 0:
		return "", fmt.Errorf("old_str is not in %s: %s", name, explainMiss(text, t.options.Redactor.String(text), target))
	case strings.Contains(text[start+1:], target):
		return "", fmt.Errorf("old_str has %s: add surrounding lines to make it unique", describeMatches(text, target))
	}
	content := splice(old, start, start+len(target), strings.TrimPrefix(args.NewStr, bom))
	if err := t.refuseStandIns(name, old, content); err != nil {
		return "", err
	}
	if err := t.write(name, content); err != nil {
		return "", err
	}
	return fmt.Sprintf("Edited %s at line %d.", name, lineAt(text, start)), nil
}

// splice replaces plain(raw)[start:end] and keeps every other byte of raw.
func splice(raw string, start, end int, replacement string) string {
	body := strings.TrimPrefix(raw, bom)
	skipped := len(raw) - len(body)
	start, end = skipped+rawOffset(body, start), skipped+rawOffset(body, end)
	lineEnd := usualLineEnd(raw)
	if next := strings.IndexByte(raw[start:], '\n'); next >= 0 {
		lineEnd = usualLineEnd(raw[start : start+next+1])
	}
	return raw[:start] + keepLineEnds(raw[start:end], replacement, lineEnd) + raw[end:]
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

func describeMatches(text, target string) string {
	var lines []string
	for at := 0; len(lines) < maxListedMatches; at++ {
		offset := strings.Index(text[at:], target)
		if offset < 0 {
			break
		}
		at += offset
		lines = append(lines, strconv.Itoa(lineAt(text, at)))
	}
	count := max(strings.Count(text, target), len(lines))
	if count > len(lines) {
		lines = append(lines, "...")
	}
	return fmt.Sprintf("%d matches, on lines %s", count, strings.Join(lines, ", "))
}

// explainMiss quotes only from shown, which is text with its secrets hidden.
func explainMiss(text, shown, target string) string {
	switch {
	case strings.Contains(target, redact.Marker) && shown != text:
		return hiddenValueHint
	case strings.Contains(target, "\ufffd") && !utf8.ValidString(text):
		return foreignBytesHint
	}
	if bare := viewLineNumber.ReplaceAllString(target, ""); bare != "" && strings.Contains(shown, bare) {
		return "leave out the line numbers that view adds"
	}
	if first, last, found := findIgnoringSpace(shown, target); found {
		lines := strings.Split(shown, "\n")[first-1 : last]
		return fmt.Sprintf("lines %d-%d differ from it only in whitespace. They read:\n%s", first, last, Clip(strings.Join(lines, "\n"), maxHintBytes))
	}
	opening, _, _ := strings.Cut(strings.TrimSpace(target), "\n")
	if line, _, found := findIgnoringSpace(shown, opening); found {
		return fmt.Sprintf("its first line is at line %d, but what follows differs; view the file there", line)
	}
	return "view the file and copy the text exactly"
}

// findIgnoringSpace returns the lines on which target first occurs when whitespace is disregarded.
func findIgnoringSpace(text, target string) (first, last int, found bool) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	target = squeeze(target)
	start := strings.Index(squeeze(text), target)
	if target == "" || start < 0 {
		return 0, 0, false
	}
	seen := 0
	for line := range strings.Lines(text) {
		last++
		if seen += len(squeeze(line)); first == 0 && seen > start {
			first = last
		}
		if seen >= start+len(target) {
			break
		}
	}
	return first, last, first > 0
}

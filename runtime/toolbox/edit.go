package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gh-factory/runtime/internal/mask"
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

func (t *Toolbox) edit(ctx context.Context, args editArgs) (string, error) {
	name, err := t.resolve(args.Path)
	if err != nil {
		return "", err
	}
	old, err := t.read(name)
	if err != nil {
		return "", err
	}
	text, asked := plain(old), mask.Edit{Old: plain(args.OldStr), New: strings.TrimPrefix(args.NewStr, bom)}
	meant, err := t.unmask(ctx, text, asked)
	if err != nil {
		return "", err
	}
	target := meant.Old
	start := strings.Index(text, target)
	switch {
	case target == "":
		return "", errors.New("old_str is empty: quote the text to replace, or use create for a whole file")
	case target == withLF(meant.New):
		return "", errors.New("old_str and new_str are the same, so nothing would change")
	case start < 0:
		return "", fmt.Errorf("old_str is not in %s: %s", name, t.explainMiss(ctx, text, asked.Old))
	case strings.Contains(text[start+1:], target):
		return "", fmt.Errorf("old_str has %s: add surrounding lines to make it unique", describeMatches(text, target))
	case splitsCharacter(text, start):
		return "", fmt.Errorf("%s is unchanged, as old_str may start inside a character: %s", name, foreignHint)
	}
	end := start + len(target)
	if err := cmp.Or(refuseMixing(old, meant.New), t.refuseStandIns(ctx, old, splice(old, start, end, meant.New))); err != nil {
		return "", fmt.Errorf("%s is unchanged: %w", name, err)
	}
	if err := t.write(name, splice(old, start, end, t.unescape(ctx, old, meant.New))); err != nil {
		return "", err
	}
	done := fmt.Sprintf("Edited %s at line %d.", name, lineAt(text, start))
	switch {
	case meant.New != asked.New:
		done += " Each mask in new_str was written as the real text that it hides."
	case meant.Old != t.unescape(ctx, old, asked.Old):
		done += " The hidden text that old_str quoted is gone, as new_str does not keep its mask."
	}
	return done + t.ifIgnored(ctx, name), nil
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

// explainMiss quotes only from the text with its secrets hidden.
func (t *Toolbox) explainMiss(ctx context.Context, text, target string) string {
	if err := refuseMixing(text, target); err != nil {
		return err.Error()
	}
	shown := t.options.Redactor.String(text)
	if bare := viewLineNumber.ReplaceAllString(target, ""); bare != "" && strings.Contains(shown, bare) {
		return "leave out the line numbers that view adds"
	}
	if first, last, found := findIgnoringSpace(shown, target); found {
		lines := strings.Split(shown, "\n")[first-1 : last]
		return fmt.Sprintf("lines %d-%d differ from it only in whitespace. They read:\n%s", first, last, Clip(strings.Join(lines, "\n"), maxHintBytes))
	}
	if slices.ContainsFunc(t.layers(ctx), func(l layer) bool { return l.In(target) }) {
		return "it may quote a mask over text that is hidden from you; view the file and quote it exactly as shown, or edit the text around the mask"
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

package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"
)

type createArgs struct {
	Path     string `json:"path"`
	FileText string `json:"file_text"`
}

func (t *Toolbox) create(ctx context.Context, args createArgs) (string, error) {
	if strings.HasSuffix(args.Path, "/") {
		return "", fmt.Errorf("%s names a folder: create a file in it, which also makes the folder", args.Path)
	}
	name, err := t.resolve(args.Path)
	if err != nil {
		return "", err
	}
	old, err := t.read(name)
	verb, content := "Replaced", args.FileText
	switch {
	case errors.Is(err, fs.ErrNotExist):
		verb = "Created"
	case errors.Is(err, errBinary):
		return "", fmt.Errorf("%w: to put UTF-8 text in its place, remove it first", err)
	case err != nil:
		return "", err
	case !utf8.ValidString(old):
		return "", fmt.Errorf("%s was not replaced: %s", name, foreignHint)
	default:
		body, hasBOM := strings.CutPrefix(old, bom)
		if strings.Contains(body, "\n") {
			content = keepLineEnds(body, content, usualLineEnd(body))
		}
		if hasBOM {
			content = bom + strings.TrimPrefix(content, bom)
		}
	}
	if err := t.refuseStandIns(ctx, old, content); err != nil {
		return "", fmt.Errorf("%s was not written: %w", name, err)
	}
	if err := t.write(name, t.unescape(ctx, old, content)); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %s.", verb, name) + t.ifIgnored(ctx, name), nil
}

// ifIgnored warns of a file that will not be part of the change.
func (t *Toolbox) ifIgnored(ctx context.Context, name string) string {
	if t.options.IgnoredBy == nil {
		return ""
	}
	rule := t.options.IgnoredBy(ctx, name)
	if rule == "" {
		return ""
	}
	return fmt.Sprintf(" But git ignores it (%s), so it will not be in the change, and the checks will not have it. If it belongs there, choose another name or edit that rule.", rule)
}

package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"gh-factory/runtime/redact"
)

type createArgs struct {
	Path     string `json:"path"`
	FileText string `json:"file_text"`
}

func (t *Toolbox) create(_ context.Context, args createArgs) (string, error) {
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
	case err != nil:
		return "", err
	default:
		body, hasBOM := strings.CutPrefix(old, bom)
		if strings.Contains(body, "\n") {
			content = keepLineEnds(body, content, usualLineEnd(body))
		}
		if hasBOM {
			content = bom + strings.TrimPrefix(content, bom)
		}
		if err := t.refuseStandIns(name, old, content); err != nil {
			return "", err
		}
	}
	if err := t.write(name, content); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %s.", verb, name), nil
}

// refuseStandIns stops a model from writing back what it was shown in place of
// a secret or of bytes that are not UTF-8, which would destroy the real ones.
func (t *Toolbox) refuseStandIns(name, old, content string) error {
	adds := func(standIn string) bool { return strings.Count(content, standIn) > strings.Count(old, standIn) }
	if adds(redact.Marker) && t.options.Redactor.String(old) != old {
		return fmt.Errorf("%s is unchanged: %s", name, hiddenValueHint)
	}
	if adds("\ufffd") && !utf8.ValidString(old) {
		return fmt.Errorf("%s is unchanged: %s", name, foreignBytesHint)
	}
	return nil
}

const (
	hiddenValueHint  = redact.Marker + " stands for a value that is hidden from you; use edit on the text around it"
	foreignBytesHint = "\ufffd stands for bytes that are not UTF-8; use edit on the text around it"
)

package toolbox

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

type viewArgs struct {
	Path      string `json:"path"`
	ViewRange []int  `json:"view_range,omitempty" jsonschema:"[first, last] line, from 1; -1 is the end"`
}

func (t *Toolbox) view(ctx context.Context, args viewArgs) (string, error) {
	name, err := t.resolve(args.Path)
	if err != nil {
		return "", err
	}
	if info, err := t.root.Lstat(name); err == nil && info.IsDir() {
		return t.list(name, args.ViewRange)
	}
	content, err := t.read(name)
	if err != nil {
		return "", err
	}
	// The whole file is redacted, since a range could start in the middle of a key.
	text := t.redact(plain(content))
	if inProgram(ctx) {
		lines := slices.Collect(strings.Lines(text))
		first, last, err := lineRange(args.ViewRange, len(lines))
		return strings.Join(lines[min(max(first-1, 0), last):last], ""), err
	}
	if text == "" {
		return "[The file is empty.]", nil
	}
	if text, err = page(text, args.ViewRange, true); strings.Contains(text, "\ufffd") && !utf8.ValidString(content) {
		text = strings.TrimSuffix(text, "\n") + "\n[The file is not UTF-8: \ufffd stands for bytes in another encoding.]"
	}
	return text, err
}

func (t *Toolbox) list(folder string, viewRange []int) (string, error) {
	entries, err := fs.ReadDir(t.root.FS(), folder)
	if err != nil {
		return "", fileError(folder, err)
	}
	var names strings.Builder
	for _, entry := range entries {
		switch {
		case isGitDir(entry.Name()), t.options.Hidden(path.Join(folder, entry.Name())):
		case entry.IsDir():
			names.WriteString(entry.Name() + "/\n")
		default:
			names.WriteString(entry.Name() + "\n")
		}
	}
	if names.Len() == 0 {
		return "[The folder is empty.]", nil
	}
	return Page(t.options.Redactor.String(names.String()), viewRange)
}

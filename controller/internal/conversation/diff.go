package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gh-factory/controller/internal/excerpt"
	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/textfile"
)

// maxInlineDiff is what a brief may hold. Each model turn pays for all of it again.
const maxInlineDiff = 60 << 10

// InlineDiff is empty when the diff is too large for a prompt.
func (r *Roles) InlineDiff(ctx context.Context, from, to string) (string, error) {
	diff, err := r.diff(ctx, from, to)
	if len(diff) > maxInlineDiff || errors.Is(err, workspace.ErrTooLarge) {
		return "", nil
	}
	return diff, err
}

var (
	fileHeader = lazy.Regexp(`(?m)^diff --git `)
	newName    = lazy.Regexp(`(?m)^\+\+\+ (.*?)\t?$`)
	// binaryFile is all that git says of a file with a NUL in it.
	binaryFile = lazy.Regexp(`(?m)^index (\w+)\.\.(\w+).*\nBinary files .*\n?`)
	// blobNames are cut short, as git usually prints them.
	blobNames = lazy.Regexp(`(?m)^(index \w{7})\w*(\.\.\w{7})\w*`)
)

// diff shows each change with its whole function, whatever the file's encoding, or says what it cannot show.
func (r *Roles) diff(ctx context.Context, from, to string, paths ...string) (string, error) {
	whole, err := r.Workspaces.Current.Diff(ctx, from, to, paths...)
	if err != nil {
		return "", err
	}
	hidden, err := r.Workspaces.HiddenChanges(ctx, from, to)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, section := range fileHeader().Split(whole, -1)[1:] {
		header, hunk, _ := strings.Cut(section, "\n@@")
		if names, _, _ := strings.Cut(header, "\n"); slices.ContainsFunc(hidden, func(file string) bool { return strings.Contains(names+" ", "/"+file+" ") }) {
			header, hunk = strings.TrimSuffix(header, "\n")+"\n\\ NOT SHOWN: this file is hidden by repository.hidden_paths", ""
		} else if blobs := binaryFile().FindStringSubmatch(header); blobs != nil {
			var encodings []string
			if hunk, encodings, err = r.asText(ctx, blobs[1], blobs[2]); err != nil {
				return "", err
			} else if header = strings.TrimSuffix(header, "\n"); hunk == "" {
				header += "\n\\ NOT SHOWN: this file is not text, so no role can see what is in it or what changed"
			} else {
				header += "\n\\ It is shown here as text. Encoding: " + strings.Join(slices.Compact(encodings), ", and now ")
			}
		}
		out.WriteString("diff --git " + strings.TrimSuffix(blobNames().ReplaceAllString(header, "$1$2"), "\n") + "\n")
		if hunk != "" {
			out.WriteString(excerpt.Hunks(nameIn(header), hunk))
		}
	}
	return excerpt.Visible(r.Log.Redactor.String(out.String())), nil
}

func nameIn(header string) string {
	name := append(newName().FindStringSubmatch(header), "", "")[1]
	if plain, err := strconv.Unquote(name); err == nil {
		return plain
	}
	return name
}

// asText compares the texts of two blobs that git takes for binary, such as UTF-16. It is empty if either is none.
func (r *Roles) asText(ctx context.Context, blobs ...string) (hunk string, encodings []string, _ error) {
	const largest = 4 << 20
	w := r.Workspaces.Current
	for i, blob := range blobs {
		content, err := w.ReadBlob(ctx, blob, largest)
		text, whole := textfile.Decode(content)
		// Source with a stray NUL is still source.
		switch {
		case errors.Is(err, workspace.ErrTooLarge) || !whole || !utf8.ValidString(text) || 4*strings.Count(text, "\x00") > len(text):
			return "", nil, nil
		case err != nil:
			return "", nil, err
		case content != nil:
			encodings = append(encodings, textfile.NameOf(content))
		}
		if blobs[i], err = w.Store(ctx, text); err != nil {
			return "", nil, fmt.Errorf("read a changed file as text: %w", err)
		}
	}
	diff, err := w.DiffBlobs(ctx, blobs[0], blobs[1])
	_, hunk, _ = strings.Cut(diff, "\n@@")
	return hunk, encodings, err
}

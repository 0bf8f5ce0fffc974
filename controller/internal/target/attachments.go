package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // These three register their formats.
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// The limits of one image are the lowest among the providers'. That of all keeps a request under theirs.
const (
	maxAttachments     = 10
	maxAttachmentBytes = 3 << 20
	maxAttachedBytes   = 12 << 20
	maxImageSide       = 8000
)

// LeaveOut tells the user and the roles of something that the task will lack.
func (t *Resolved) LeaveOut(task *record.Task, what string) {
	task.LeftOut, t.Warnings = append(task.LeftOut, what), append(t.Warnings, "left out of the task: "+what)
}

// Attach fetches what was uploaded to the pages, which are of repo. The files are stored when the run begins.
func (t *Resolved) Attach(ctx context.Context, task *record.Task, repo forge.Repo, pages ...string) (err error) {
	var wanted, elsewhere []string
	for _, link := range markdown.Links(strings.Join(pages, "\n")) {
		switch {
		case slices.Contains(wanted, link.URL) || slices.Contains(elsewhere, link.URL):
		case t.GitHub.IsAttachment(link.URL):
			wanted = append(wanted, link.URL)
		case link.IsImage:
			elsewhere = append(elsewhere, link.URL)
		}
	}
	if elsewhere != nil {
		t.LeaveOut(task, text.Pluralize(len(elsewhere), "image")+" from outside GitHub's attachment hosts")
	}
	if over := len(wanted) - maxAttachments; over > 0 {
		t.LeaveOut(task, fmt.Sprintf("%s past the limit of %d", text.Pluralize(over, "attachment"), maxAttachments))
		wanted = wanted[:maxAttachments]
	}
	source := t.Repo
	if wanted != nil && !source.Is(repo) {
		if source, err = t.GitHub.Repository(ctx, repo); err != nil {
			return err
		}
	}
	t.Attached = map[string][]byte{}
	total := 0
	for _, address := range wanted {
		var attachment record.Attachment
		attachment.URL, _, _ = strings.Cut(address, "?") // The query is a signature.
		content, err := t.GitHub.Attachment(ctx, source, address, maxAttachmentBytes)
		if err == nil {
			content, attachment.MediaType, err = t.readable(content)
		}
		if err == nil && total+len(content) > maxAttachedBytes {
			err = fmt.Errorf("all together would be over the limit of %d MiB", maxAttachedBytes>>20)
		}
		if err != nil {
			t.LeaveOut(task, fmt.Sprintf("the attachment %.200s, as %v", attachment.URL, err))
			continue
		}
		_, format, _ := strings.Cut(strings.Replace(attachment.MediaType, "plain", "txt", 1), "/")
		attachment.File = fmt.Sprintf("attachments/%d.%s", len(task.Attachments)+1, format)
		task.Attachments, t.Attached[attachment.File], total = append(task.Attachments, attachment), content, total+len(content)
	}
	return context.Cause(ctx)
}

// readable goes by the content, as its name and its header are the uploader's to choose.
func (t *Resolved) readable(content []byte) (_ []byte, mediaType string, _ error) {
	switch mediaType, _, _ = strings.Cut(http.DetectContentType(content), ";"); mediaType {
	case "image/webp":
		return content, mediaType, nil
	case "image/png", "image/jpeg", "image/gif":
		size, _, err := image.DecodeConfig(bytes.NewReader(content))
		if err != nil || max(size.Width, size.Height) > maxImageSide {
			return nil, "", fmt.Errorf("the image is damaged, or has over %d pixels on a side", maxImageSide)
		}
		return content, mediaType, nil
	case "text/html":
		return nil, "", errors.New("it is a web page, perhaps one for signing in")
	}
	decoded, err := taskfile.Decode(content)
	if err != nil || taskfile.CheckText("attachment", decoded) != nil {
		return nil, "", errors.New("it is neither an image (PNG, JPEG, GIF or WebP) nor UTF-8 or UTF-16 text")
	}
	return []byte(t.Redactor().String(markdown.WithoutInvisible(ansi.Strip(decoded)))), "text/plain", nil
}

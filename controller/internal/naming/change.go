package naming

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"
)

// Slug makes words fit a branch's or a file's name.
func Slug(words string) string {
	const longest = 40
	parts := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(text.RemoveDiacritics(words)), -1)
	return cmp.Or(strings.TrimSuffix(fmt.Sprintf("%.*s", longest, strings.Join(parts, "-")), "-"), "change")
}

// RunSlug also tells two runs of one title apart.
func RunSlug(id, title string) string {
	const idSuffix = 4
	return Slug(title) + "-" + id[max(0, len(id)-idSuffix):]
}

// Repository fits a file's name, and is no other repository's.
func Repository(name, qualified string) string {
	return fmt.Sprintf("%s-%.3x", Slug(name), sha256.Sum256([]byte(strings.ToLower(qualified))))
}

package ci

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzExcerpt(f *testing.F) {
	f.Add("2026-01-01T00:00:00.0Z ##[group]Run make\nenv:\n##[endgroup]\n--- FAIL: é\n##[error]exit 1\n", uint8(200))
	f.Add("ok  \ta\nFAIL\n\n\n\n\n\n\n\n\n\n\n", uint8(255))
	f.Fuzz(func(t *testing.T, piece string, times uint8) {
		log := strings.Repeat(piece, int(times))
		for _, cut := range []string{Excerpt(log), Failures(log)} {
			// The notes of lines left out come on top of the limit.
			if len(cut) > 3*maxExcerpt || utf8.ValidString(log) && !utf8.ValidString(cut) {
				t.Errorf("got %d bytes: %.200q", len(cut), cut)
			}
		}
	})
}

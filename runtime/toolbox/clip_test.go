package toolbox

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestClipKeepsHeadAndTail(t *testing.T) {
	got := Clip("start"+strings.Repeat("-", 100)+"end", 50)
	if want := "start-----\n[... 88 bytes left out ...]\n-------end"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Clip("fits", 4); got != "fits" {
		t.Errorf("got %q", got)
	}
}

func TestCaptureAgreesWithClipWithinItsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var text string
		for range random.IntN(200) {
			text += []string{"a", "word ", "\n", "é", "😀", "\xff"}[random.IntN(6)]
		}
		limit := random.IntN(300)
		capture := NewCapture(limit)
		for chunk := range slices.Chunk([]byte(text), 1+random.IntN(90)) {
			_, _ = capture.Write(chunk)
		}
		if got := capture.String(); got != Clip(text, limit) || len(got) > limit || !utf8.ValidString(got) {
			t.Fatalf("%q within %d: got %q", text, limit, got)
		}
	}
}

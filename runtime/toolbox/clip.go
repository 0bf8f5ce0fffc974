package toolbox

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"
)

// Clip returns valid UTF-8 of at most limit bytes: all of text, or its head and
// tail around a line that says how much was left out. Redact before clipping.
func Clip(text string, limit int) string {
	capture := NewCapture(limit)
	_, _ = capture.Write([]byte(text))
	return capture.String()
}

// Capture is a writer that keeps the head and tail of a stream in bounded memory.
// It is safe for concurrent use.
type Capture struct {
	mu         sync.Mutex
	limit      int
	head, tail []byte
	total      int64
}

// NewCapture returns a Capture whose String is at most limit bytes.
func NewCapture(limit int) *Capture { return &Capture{limit: max(limit, 0)} }

// Write never fails.
func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	c.head = append(c.head, p[:min(len(p), c.limit-len(c.head))]...)
	half := c.limit / 2
	c.tail = append(c.tail, p[max(len(p)-half, 0):]...)
	if len(c.tail) > c.limit {
		c.tail = slices.Delete(c.tail, 0, len(c.tail)-half)
	}
	return len(p), nil
}

// String returns what Clip would make of everything written.
func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.total <= int64(c.limit) {
		return validText(c.head)
	}
	const note = "\n[... %d bytes left out ...]\n"
	half := (c.limit - len(fmt.Sprintf(note, c.total))) / 2
	if half <= 0 {
		return "..."[:min(c.limit, 3)]
	}
	head, tail := c.head[:runeStart(c.head, half)], c.tail[len(c.tail)-half:]
	for skipped := 1; skipped < utf8.UTFMax && len(tail) > 0 && !utf8.RuneStart(tail[0]); skipped++ {
		tail = tail[1:]
	}
	// Whole lines read better, if they cost little.
	if end := bytes.LastIndexByte(head, '\n'); end > half*3/4 {
		head = head[:end]
	}
	if end := bytes.IndexByte(tail, '\n'); end >= 0 && end < half/4 {
		tail = tail[end+1:]
	}
	return validText(head) + fmt.Sprintf(note, c.total-int64(len(head)+len(tail))) + validText(tail)
}

// validText uses a one-byte replacement, so that the text cannot outgrow its limit.
func validText(data []byte) string { return string(bytes.ToValidUTF8(data, []byte("?"))) }

// runeStart moves an offset back to the start of the character that it falls in.
func runeStart[T string | []byte](text T, offset int) int {
	for floor := max(offset-utf8.UTFMax+1, 0); offset > floor && offset < len(text) && !utf8.RuneStart(text[offset]); {
		offset--
	}
	return offset
}

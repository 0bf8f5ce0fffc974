package toolbox

import (
	"io"
	"sync"
)

type escapeState int

const (
	inText     escapeState = iota
	afterCR                // a line feed here belongs to the same line end
	inEscape               // after ESC, until a final byte
	inSequence             // after ESC [, such as a colour
	inString               // after ESC ] and its kin, such as a title or a link
)

const (
	bell   = 0x07
	escape = 0x1b
	del    = 0x7f
)

// WithoutEscapes drops terminal escapes and control characters from a stream, and
// turns every line end into LF. An escape ends with its line at the latest, so
// that binary output cannot swallow the error message after it.
func WithoutEscapes(out io.Writer) io.Writer { return &escapeFilter{out: out} }

type escapeFilter struct {
	out io.Writer

	mu    sync.Mutex
	state escapeState
	text  []byte
}

func (f *escapeFilter) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.text = f.text[:0]
	for _, c := range p {
		f.state = f.next(c)
	}
	_, err := f.out.Write(f.text)
	return len(p), err
}

func (f *escapeFilter) next(c byte) escapeState {
	switch {
	case c == escape:
		return inEscape
	case c == '\r':
		if f.state != afterCR {
			f.text = append(f.text, '\n')
		}
		return afterCR
	case c == '\n':
		if f.state != afterCR {
			f.text = append(f.text, '\n')
		}
	case f.state == inEscape && c == '[', f.state == inSequence && c < '@':
		return inSequence
	case f.state == inEscape && (c == ']' || c == 'P' || c == '_' || c == '^'), f.state == inString && c != bell:
		return inString
	case f.state == inEscape && c < '0':
		return inEscape
	case f.state <= afterCR && (c >= ' ' && c != del || c == '\t'):
		f.text = append(f.text, c)
	}
	return inText
}

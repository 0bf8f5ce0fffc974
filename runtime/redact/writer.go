package redact

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
)

// Writer redacts a stream as String would redact the whole of it, however it is
// split into writes. A line is passed on once it is complete and no secret can
// run on from it. Close passes on the rest, and does not close w.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser { return &writer{redactor: r, out: w} }

type writer struct {
	redactor *Redactor
	out      io.Writer

	mu sync.Mutex
	// held starts with sent bytes that are kept only as context for the rest.
	held []byte
	sent int
	err  error
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	reach := w.redactor.reach()
	for piece := range slices.Chunk(p, reach) {
		w.held = append(w.held, piece...)
		if last := bytes.LastIndexByte(piece, '\n'); last >= 0 {
			end := len(w.held) - len(piece) + last + 1
			if !w.redactor.mayContinue(string(w.held[max(end-reach, 0):end])) {
				w.send(end, end, 0)
			}
		}
		if len(w.held)-w.sent > 8*reach {
			w.send(len(w.held), len(w.held)-reach, reach)
		}
		if w.err != nil {
			return 0, w.err
		}
	}
	return len(p), nil
}

func (w *writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.send(len(w.held), len(w.held), 0)
	return w.err
}

// send looks for secrets in held[:scan], passes on what precedes end, and keeps some context before it.
func (w *writer) send(scan, end, context int) {
	if text := w.redactor.section(string(w.held[:scan]), w.sent, end); text != "" && w.err == nil {
		_, w.err = io.WriteString(w.out, text)
	}
	w.held, w.sent = slices.Delete(w.held, 0, end-context), context
}

// reach is how far apart two bytes can be and still belong to one secret.
func (r *Redactor) reach() int {
	reach := 2 * maxShapeBytes
	for _, form := range r.known() {
		reach = max(reach, len(form))
	}
	return reach
}

// mayContinue reports whether whole lines end inside what could be a secret of several lines.
func (r *Redactor) mayContinue(lines string) bool {
	for _, form := range r.known() {
		for lineEnd := range occurrences(form, "\n") {
			if strings.HasSuffix(lines, form[:lineEnd+1]) {
				return true
			}
		}
	}
	at := strings.LastIndex(lines, keyAnchor)
	if at < 0 {
		return false
	}
	_, open := keyBody(lines, at)
	return open
}

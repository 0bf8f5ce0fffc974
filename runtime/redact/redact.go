// Package redact hides secrets in text that is stored, printed, posted or sent
// to a model. It leaves ordinary source code alone and keeps line counts.
package redact

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// Marker stands in for a secret.
const Marker = "[REDACTED]"

// minSecretBytes keeps out values so short that they occur in text by chance.
const minSecretBytes = 6

// Redactor hides known values and well-known token shapes. It is safe for concurrent use.
type Redactor struct {
	mu sync.RWMutex
	// forms only grows, so a reader may keep using the slice that it took.
	forms []string
}

// span is where a secret lies in a text.
type span struct {
	start, end int
	kind       string
	// certain is false for what is worth hiding but too doubtful to refuse a change for.
	certain bool
}

// New returns a Redactor that knows the given values.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Add(secrets...)
	return r
}

// Add makes values known, also in their base64, URL and JSON encodings. It ignores those under six bytes.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) < minSecretBytes || strings.Contains(Marker, secret) {
			continue
		}
		for _, form := range encodings(secret) {
			if len(form) >= minSecretBytes && !slices.Contains(r.forms, form) {
				r.forms = append(r.forms, form)
			}
		}
	}
}

// String replaces each secret in s with Marker.
func (r *Redactor) String(s string) string { return r.section(s, 0, len(s)) }

// Find names the kind of the first secret in text. Unlike String, it counts
// only known values and shapes that leave no doubt.
func (r *Redactor) Find(text string) (kind string, found bool) {
	for _, secret := range r.spans(text) {
		if secret.certain {
			return secret.kind, true
		}
	}
	return "", false
}

func (r *Redactor) known() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.forms
}

// spans are sorted by their start, and may overlap.
func (r *Redactor) spans(text string) []span {
	var spans []span
	for _, form := range r.known() {
		first := len(spans)
		for start := range occurrences(text, form) {
			if last := len(spans) - 1; last >= first && start < spans[last].end {
				spans[last].end = start + len(form)
				continue
			}
			spans = append(spans, span{start, start + len(form), "known secret", true})
		}
	}
	for _, shape := range shapes {
		spans = append(spans, shape.find(text)...)
	}
	spans = append(spans, privateKeys(text)...)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}

// section redacts text[from:to], using the rest of text as context. A secret's
// marker belongs to the section in which it starts, so adjacent sections add up.
func (r *Redactor) section(text string, from, to int) string {
	spans := r.spans(text)
	if len(spans) == 0 {
		return text[from:to]
	}
	var out strings.Builder
	next := from
	for _, secret := range spans {
		if secret.start >= to {
			break
		}
		if secret.start >= next {
			out.WriteString(text[next:secret.start])
			out.WriteString(Marker)
			next = secret.start
		}
		for ; next < min(secret.end, to); next++ {
			if text[next] == '\n' || text[next] == '\r' {
				out.WriteByte(text[next])
			}
		}
	}
	out.WriteString(text[next:to])
	return out.String()
}

// occurrences yields every offset of literal in text, overlapping ones too.
func occurrences(text, literal string) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for next := 0; ; next++ {
			offset := strings.Index(text[next:], literal)
			if next += offset; offset < 0 || !yield(next) {
				return
			}
		}
	}
}

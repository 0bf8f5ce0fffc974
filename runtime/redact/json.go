package redact

import (
	"bytes"
	"encoding/json"
	"strings"
)

// JSON redacts the strings of a document and keeps every other byte, so it
// stays valid and in order. What is not JSON is redacted as plain text.
func (r *Redactor) JSON(doc []byte) []byte {
	if !json.Valid(doc) {
		return []byte(r.String(string(doc)))
	}
	out := make([]byte, 0, len(doc))
	// A value is read after its key, which is what gives away a header's credential.
	label := ""
	for {
		before, rest, found := bytes.Cut(doc, []byte(`"`))
		if out = append(out, before...); !found {
			return out
		}
		literal := doc[len(before) : len(before)+stringLength(rest)+2]
		doc = doc[len(before)+len(literal):]
		text := string(literal[1 : len(literal)-1])
		if strings.Contains(text, `\`) {
			_ = json.Unmarshal(literal, &text) // the document is valid
		}
		if redacted := r.section(label+text, len(label), len(label)+len(text)); redacted != text {
			literal = []byte(`"` + quote(redacted, false) + `"`)
		}
		out = append(out, literal...)
		label = ""
		if bytes.HasPrefix(bytes.TrimSpace(doc), []byte(":")) {
			label = text + ": "
		}
	}
}

// stringLength is the offset of the quote that closes a valid JSON string.
func stringLength(rest []byte) int {
	i := 0
	for ; rest[i] != '"'; i++ {
		if rest[i] == '\\' {
			i++
		}
	}
	return i
}

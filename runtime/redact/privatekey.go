package redact

import (
	"strings"

	"gh-factory/runtime/lazy"
)

const (
	keyAnchor = "-----BEGIN "
	// minKeyLine is shorter than any full line of a key, and longer than most identifiers.
	minKeyLine = 40
	// maxKeyGap leaves room between a key's lines for armour headers, quotes and line prefixes.
	maxKeyGap = 200
)

var keyHeader = lazy.Regexp(`^-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`)

func privateKeys(text string) []span {
	var spans []span
	for at := range occurrences(text, keyAnchor) {
		lines, _ := keyBody(text, at)
		spans = append(spans, lines...)
	}
	return spans
}

// keyBody finds the base64 lines after the header at text[at:], and says whether
// more text could add to them. Hiding only those keeps the quotes, diff marks
// and line numbers around a key intact, and spares code that just names a header.
func keyBody(text string, at int) (lines []span, open bool) {
	limit := min(at+maxShapeBytes, len(text))
	header := keyHeader().FindString(text[at:limit])
	if header == "" {
		return nil, false
	}
	i := at + len(header)
	lastLine := i
	// A key's last line is short, so only the footer tells it from a word.
	var short []span
	for i < limit && i-lastLine <= maxKeyGap {
		switch {
		case strings.HasPrefix(text[i:limit], "-----"):
			return append(lines, short...), false
		case text[i] == '\\':
			i += 2
		case !isBase64(text[i]) || text[i] == '+' && text[i-1] == '\n':
			i++
		default:
			run := span{start: i, kind: "private key", certain: true}
			for i < limit && isBase64(text[i]) {
				i++
			}
			run.end = i
			value := text[run.start:i]
			if len(value) >= minKeyLine && (len(lines) > 0 || startsKey(value)) {
				lines, short, lastLine = append(lines, run), nil, i
			} else if len(lines) > 0 && len(value)%4 == 0 && i < limit && strings.IndexByte("\r\n\\\"' ", text[i]) >= 0 {
				short = append(short, run)
			}
		}
	}
	return lines, i >= len(text)
}

func startsKey(line string) bool {
	return strings.ToLower(line) != line && !isPlaceholder(line) &&
		(strings.HasPrefix(line, "MI") || strings.ContainsAny(line, digits))
}

func isBase64(c byte) bool { return classOf(c) != other || c == '+' || c == '/' || c == '=' }

package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
)

// encodings lists the ways in which programs commonly print a secret.
func encodings(secret string) []string {
	lf := strings.ReplaceAll(secret, "\r\n", "\n")
	escaped := quote(secret, false)
	forms := []string{
		secret, lf, strings.ReplaceAll(lf, "\n", "\r\n"),
		url.QueryEscape(secret),
		strings.ReplaceAll(url.QueryEscape(secret), "+", "%20"),
		url.PathEscape(secret),
		url.User(secret).String(),
		escaped, strings.ReplaceAll(escaped, "/", `\/`), quote(secret, true),
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(secret)))
		// Inside a longer value a secret starts at one of three alignments. Only
		// the characters that hold none of its neighbours' bits are predictable.
		for lead := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, lead), secret...))
			forms = append(forms, encoded[(lead*8+5)/6:(lead+len(secret))*8/6])
		}
	}
	return forms
}

// quote escapes text for the inside of a JSON string.
func quote(text string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return out.String()[1 : out.Len()-len("\"\n")]
}

// Package plainjson writes JSON for people and models, who should see a command's && and > as they are.
package plainjson

import (
	"encoding/json"
	"strings"
)

// Line is json.Marshal without its escapes for HTML, and with a line's end.
func Line[T any](value T) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.String(), err
}

package process

import (
	"slices"
	"strings"
)

// Getenv looks a variable up in NAME=value pairs. As for a child, the last pair wins.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

package redact

import (
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

const digits = "0123456789"

var (
	// template is a reference to a value, such as ${TOKEN} or <password>.
	template      = lazy.Regexp(`^\$[A-Za-z_]\w*$|\$[{(]|[{<\[].*[}>\]]|^%\w+%$|^%(?:\(\w+\))?[sv]$|^[A-Z]+(?:_[A-Z]+)+$`)
	stockPassword = lazy.Regexp(`(?i)^(?:my|the|your|db|test|some|super)?[_-]?(?:pass|passwd|password|secret|token|changeme|postgres|guest|admin|x-oauth-basic)\d{0,4}$`)
	plainWord     = lazy.Regexp(`^(?:[A-Za-z][a-z_-]{0,10}|[A-Z_]{1,11})$`)
)

// isPlaceholder recognises what documentation writes in a secret's place.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	words := []string{"example", "placeholder", "redacted", "your_", "your-", "xxxxxx", "******", "000000000000"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
}

type class int

const (
	other class = iota
	lower
	upper
	digit
)

func classOf(c byte) class {
	switch {
	case 'a' <= c && c <= 'z':
		return lower
	case 'A' <= c && c <= 'Z':
		return upper
	case '0' <= c && c <= '9':
		return digit
	default:
		return other
	}
}

// looksRandom tells generated text from words by how often it switches between
// small letters, capitals and digits. A capital that starts a word is no switch.
func looksRandom(value string) bool {
	switches := 0
	for i := 1; i < len(value); i++ {
		from, to := classOf(value[i-1]), classOf(value[i])
		if from != to && from != other && to != other && (from != upper || to != lower) {
			switches++
		}
	}
	return switches >= 3 && switches*5 >= len(value)
}

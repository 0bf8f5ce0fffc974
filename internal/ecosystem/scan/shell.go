package scan

import (
	"strings"

	"gh-factory/runtime/lazy"
)

var plainWord = lazy.Regexp(`^[A-Za-z0-9_./@+-]+$`)

// Quote makes any text one shell word.
func Quote(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// QuotePath also keeps a path from being read as an option.
func QuotePath(file string) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return Quote(file)
}

// InFolder joins steps into one script that stops at the first failure.
func InFolder(dir string, steps ...string) string {
	if dir != "." {
		steps = append([]string{"cd " + QuotePath(dir)}, steps...)
	}
	return strings.Join(steps, " && ")
}

// Unquote takes one pair of quotes off a word.
func Unquote(word string) string {
	if last := len(word) - 1; last > 0 && word[0] == word[last] && strings.ContainsRune(`"'`, rune(word[0])) {
		return word[1:last]
	}
	return word
}

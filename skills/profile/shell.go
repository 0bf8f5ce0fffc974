package profile

import (
	"strings"

	"gh-factory/runtime/lazy"
)

var plainWord = lazy.Regexp(`^[A-Za-z0-9_./@+-]+$`)

// quote makes any text one shell word.
func quote(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// quotePath also keeps a path from being read as an option.
func quotePath(file string) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return quote(file)
}

// inFolder joins steps into one script that stops at the first failure.
func inFolder(dir string, steps ...string) string {
	if dir != "." {
		steps = append([]string{"cd " + quotePath(dir)}, steps...)
	}
	return strings.Join(steps, " && ")
}

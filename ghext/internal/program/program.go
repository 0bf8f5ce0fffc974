// Package program knows the words that start this binary, so that a printed command works as printed.
package program

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Name is those words, quoted for a shell.
type Name string

// Extension is the name under gh. Messages and records are written with it.
const Extension Name = "gh factory"

// Of takes the first argument of the process. A path that is not on PATH is made absolute, so that it works in any folder.
func Of(started string, getenv func(string) string) Name {
	// An older gh sets no variable, and starts the file in its folder of extensions.
	if getenv("GH_EXTENSION") == "1" || strings.HasSuffix(filepath.ToSlash(filepath.Dir(started)), "/extensions/gh-factory") {
		return Extension
	}
	absolute, _ := filepath.Abs(started) // Without it, the name serves.
	if onPath, _ := exec.LookPath(filepath.Base(started)); onPath == absolute {
		started = filepath.Base(started)
	} else if filepath.Base(started) != started {
		started = cmp.Or(absolute, started)
	}
	return Name(Quote(started))
}

// Quote makes a file's or a branch's name one word for a shell.
func Quote(name string) string {
	quoted, _ := syntax.Quote(name, syntax.LangBash) // Such a name holds no NUL.
	return quoted
}

// Rewrite puts the name in each command that a message offers. A message that is one command keeps its arguments as they are.
func (n Name) Rewrite(message string) string {
	if rest, isCommand := strings.CutPrefix(message, string(Extension)+" "); isCommand && !strings.Contains(rest, "\n") {
		return string(n) + " " + rest
	}
	return strings.ReplaceAll(message, string(Extension)+" ", string(n)+" ")
}

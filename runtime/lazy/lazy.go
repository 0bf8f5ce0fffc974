// Package lazy puts off work that every command would otherwise pay for as it starts.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles the expression on its first use.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// RegexpOf is Regexp for an expression whose text takes work too.
func RegexpOf(expression func() string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression()) })
}

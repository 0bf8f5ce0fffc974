package excerpt

import (
	"fmt"
	"slices"
	"strings"

	"gh-factory/controller/internal/testrun"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/toolbox"
)

// heading is a line with which a runner turns to another test, or to its summary.
var heading = lazy.Regexp(`^\s*(--- (FAIL|PASS|SKIP): |=== [A-Z]|(not )?ok\b|[●✖✗✕×✓✔√] |FAIL(ED)?\b|\d+\) |\d+ (passing|failing)|# (Subtest|tests) |ℹ )|` +
	`^(_+ .+ _+$|={3,}|---- .* ----$|ERROR: |\[(ERROR|INFO)\] |failures:|test \S+ \.\.\. |Tests?( Suites)?: |\S+::\S.*%\]$)`)

// Failures gives what a log says of each of these tests, and nothing of the others.
func Failures(log string, failed testrun.Results) string {
	const most, longest = 5, 2 << 10
	lines := strings.Split(log, "\n")
	var said, out []string
	for _, test := range failed[:min(len(failed), most)] {
		text := sectionOf(lines, test)
		if slices.Contains(said, text) {
			text = "(the same)"
		}
		said, out = append(said, text), append(out, strings.TrimSpace(test.String()+"\n"+toolbox.Clip(text, longest)))
	}
	if more := len(failed) - most; more > 0 {
		out = append(out, fmt.Sprintf("[%d more fail]", more))
	}
	return strings.Join(out, "\n\n")
}

// sectionOf is the longest run of lines under a heading that names the test, or else the message of its result.
func sectionOf(lines []string, test testrun.Test) string {
	name, best := test.Name, ""
	if test.Titled() {
		name = name[strings.LastIndex(name, " > ")+1:]
		name = strings.TrimPrefix(name, "> ")
	}
	for i, line := range lines {
		if name == "" || !names(line, name) || !heading().MatchString(line) {
			continue
		}
		end := i + 1
		for end < len(lines) && !heading().MatchString(lines[end]) {
			end++
		}
		if section := strings.Trim(strings.Join(lines[i+1:end], "\n"), "\n"); len(section) > len(best) {
			best = section
		}
	}
	if !strings.Contains(best, test.Message) {
		best = strings.TrimSpace(test.Message + "\n" + best)
	}
	return best
}

// names does not take TestA for TestAB, or for its case TestA/b.
func names(line, name string) bool {
	_, rest, found := strings.Cut(line, name)
	return found && (rest == "" || strings.ContainsAny(rest[:1], " :\r"))
}

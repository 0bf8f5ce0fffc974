package ci

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/toolbox"
)

const (
	maxExcerpt = 8 << 10
	errorMark  = "##[error]"
	stepMark   = "##[group]Run "
)

var (
	timestamp = lazy.Regexp(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)
	telling   = lazy.Regexp(`(?i)\b(\w*errors?|fail(ed|ing|ures?|s)?|panic(ked)?|fatal|\w*exception|traceback|assert\w*|expected|not ok)\b|[✗✕×]`)
	// verdict is how a runner or a compiler opens a failure. It outranks the errors that passing tests log.
	verdict = lazy.Regexp(`^\s*(--- FAIL|FAIL(ED)?\b|not ok |panic: |[✗✕✖×●] |\d+ failing|thread '.*panicked|error(\[E\d+\])?: )|` +
		`^(E   |_+ \S+ _+$|\S+:\d+:\d+: )`)
	// runnerFault is how GitHub words a job that its own machinery let down.
	runnerFault = lazy.Regexp(`(?i)lost communication with the server|runner has received a shutdown signal|job was not (started|acquired)|` +
		`GitHub Actions has encountered an internal error|Failed to download action|Failed to resolve action download info`)
)

// IsInfrastructure reads only what the runner itself reports, as a test may print anything.
func IsInfrastructure(log string, annotations []string) bool {
	reported := slices.DeleteFunc(linesOf(log), func(line string) bool { return !strings.HasPrefix(line, errorMark) })
	return slices.ContainsFunc(append(reported, annotations...), runnerFault().MatchString)
}

func linesOf(log string) []string {
	return strings.Split(strings.TrimSpace(timestamp().ReplaceAllString(log, "")), "\n")
}

// Excerpt returns the failed steps of a job's log. Where they are long, it keeps their telling lines and their end.
func Excerpt(log string) string { return shorten(failedSteps(linesOf(log))) }

// Failures cuts a check's output down to what failed.
func Failures(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	failing := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return routine().MatchString(line) })
	if len(failing) == 0 {
		return shorten(lines)
	}
	return shorten(failing)
}

// Telling keeps a handful of lines, from the first that opens a failure. Without one, it keeps the last.
func Telling(output string) []string {
	const most, longestLine = 6, 200
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	from := max(0, len(lines)-most)
	for _, marks := range []*regexp.Regexp{cause(), verdict(), telling()} {
		if i := slices.IndexFunc(lines, func(line string) bool { return marks.MatchString(line) && !passing().MatchString(line) }); i >= 0 {
			from = min(i, from)
			break
		}
	}
	// pytest's error may stand many frames below the test's line, and says more than they do.
	if at := slices.IndexFunc(lines[from:], func(line string) bool { return strings.HasPrefix(line, "E   ") }); at >= most && strings.HasPrefix(lines[from], ">   ") {
		lines = slices.Replace(lines, from+1, from+at, "...")
	}
	lines = lines[from:min(from+most, len(lines))]
	for i, line := range lines {
		lines[i] = text.Truncate(longestLine, strings.TrimRight(line, " \t\r"))
	}
	return lines
}

// cause is where some runners say what went wrong, which is far below where they open a failure.
var cause = lazy.RegexpOf(func() string { return ecosystem.All().Messages.Cause })

// routine is a line by which a runner reports a pass or progress, and nothing else.
var routine = lazy.Regexp(`^(ok  \t|\?   \t|=== (RUN|PAUSE|CONT|NAME) |PASS\b|\s*--- (PASS|SKIP): |\s*[✓✔√] |\s+(PASS \[|Compiling |Download(ing|ed) )|\[INFO\] Download)|` +
	`^\S+::\S.* (PASSED|SKIPPED)\b.*%\]$|^\S* ?[.sx]+ +\[ *\d+%\]$|^test\S* .* \.\.\. ok$`)

func shorten(lines []string) string {
	if whole := strings.Join(lines, "\n"); len(whole) <= maxExcerpt {
		return whole
	}
	const before, after, far, tail, shortestLine, longestLine = 2, 6, 60, 20, 40, 400
	kept, room := make([]bool, len(lines)), maxExcerpt
	keep := func(from, to int) {
		for i := max(from, 0); i < min(to, len(lines)); i++ {
			if cost := min(len(lines[i]), longestLine) + 1; !kept[i] && cost <= room {
				kept[i], room = true, room-cost
			}
		}
	}
	keep(0, 1)
	for i := range tail {
		if room > maxExcerpt/2 {
			keep(len(lines)-i-1, len(lines)-i)
		}
	}
	for _, marks := range []*regexp.Regexp{verdict(), telling()} {
		for i, line := range lines {
			if room > shortestLine && marks.MatchString(line) && !passing().MatchString(line) {
				keep(i-before, i+after+1)
			}
		}
	}
	// What room is left goes to the lines that follow, such as a diff or a stack.
	for range far {
		for i := len(lines) - 1; i > 0; i-- {
			if kept[i-1] && !kept[i] && !passing().MatchString(lines[i]) {
				keep(i, i+1)
			}
		}
	}
	var out strings.Builder
	skipped := 0
	for i, line := range lines {
		if !kept[i] {
			skipped++
			continue
		}
		if skipped > 0 {
			fmt.Fprintf(&out, "[%d lines left out]\n", skipped)
		}
		out.WriteString(toolbox.Clip(line, longestLine) + "\n")
		skipped = 0
	}
	return strings.TrimSpace(out.String())
}

// passing is a test that passed, whose name may well hold the word error.
var passing = lazy.Regexp(`^\s*(=== |--- (PASS|SKIP)|ok\b|PASS\b|[✓✔])|\bPASSED\b|\.\.\. ok$`)

// failedSteps keeps each step up to its last error, less the list of its environment. A log that marks no error stays whole.
func failedSteps(lines []string) []string {
	var failed, step []string
	inHeader := false
	for _, line := range lines {
		switch command, starts := strings.CutPrefix(line, stepMark); {
		case starts:
			step, inHeader = []string{"$ " + command}, true
		case strings.HasPrefix(line, errorMark):
			failed, step, inHeader = append(append(failed, step...), "Error: "+line[len(errorMark):]), nil, false
		case inHeader:
			inHeader = line != "##[endgroup]"
		default:
			step = append(step, line)
		}
	}
	if failed == nil {
		return lines
	}
	return failed
}

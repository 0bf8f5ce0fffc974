package testrun

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gh-factory/runtime/lazy"
)

// goEvent is a line of go test -json.
type goEvent struct{ Action, Package, ImportPath, Test, Output, FailedBuild string }

// goStream turns events into results, and into the text that go test would have printed.
type goStream struct {
	out, report  io.Writer
	workspace    string
	folders      map[string]string
	raw, verbose bool

	running map[string]*goPackage
	// complaints are the compiler's first, by what it was building.
	complaints map[string]string
}

type goPackage struct {
	outcomes map[string]Outcome
	// lines are in order, each with its test, which is empty for the package's own.
	lines []goEvent
}

var (
	buildFailed = lazy.Regexp(`^FAIL\s+(\S+) \[(?:build|setup) failed\]`)
	framing     = lazy.Regexp(`^(=== (RUN|PAUSE|CONT|NAME) |PASS\n)`)
	loggedAt    = lazy.Regexp(`^(\S+\.go):(\d+):`)
	traceLine   = lazy.Regexp(`^\s*(Error Trace:\s.*|/\S+\.go:\d+)\s*$`)
	logCall     = lazy.Regexp(`\b([lL]og|Debug|Info|Warn|Print)\w*\(`)
	goTestFunc  = lazy.Regexp(`(?m)^func ((?:Test|Example|Fuzz|Benchmark)\w*)\(`)
)

func (s *goStream) follow(events io.Reader) error {
	s.running, s.complaints = map[string]*goPackage{}, map[string]string{}
	var problems error
	for lines := bufio.NewReader(events); ; {
		line, err := lines.ReadString('\n')
		var event goEvent
		isEvent := json.Unmarshal([]byte(line), &event) == nil
		if s.raw || !isEvent {
			fmt.Fprint(s.out, line)
		}
		// Before Go 1.24, this is all that a failed build says.
		if match := buildFailed().FindStringSubmatch(line); match != nil {
			event = goEvent{Action: "fail", Package: match[1], FailedBuild: match[1]}
		}
		if problems = cmp.Or(problems, s.take(event)); err != nil {
			return problems
		}
	}
}

func (s *goStream) take(event goEvent) error {
	if event.Action == "build-output" && !strings.HasPrefix(event.Output, "#") {
		s.complaints[event.ImportPath] = cmp.Or(s.complaints[event.ImportPath], event.Output)
	}
	if !s.raw && (s.verbose || event.Package == "") {
		fmt.Fprint(s.out, event.Output)
	}
	if event.Package == "" {
		return nil
	}
	pkg := cmp.Or(s.running[event.Package], &goPackage{outcomes: map[string]Outcome{}})
	s.running[event.Package] = pkg
	outcome := map[string]Outcome{"pass": Passed, "fail": Failed, "skip": Skipped}[event.Action]
	switch {
	case event.Action == "output" && !framing().MatchString(event.Output):
		pkg.lines = append(pkg.lines, event)
	case event.Test != "" && (outcome != "" || event.Action == "run"):
		if !pkg.outcomes[event.Test].Red() {
			pkg.outcomes[event.Test] = outcome
		}
	case outcome != "":
		delete(s.running, event.Package)
		return s.finish(pkg, event)
	}
	return nil
}

func (s *goStream) finish(pkg *goPackage, end goEvent) (err error) {
	suite, failed := cmp.Or(s.folders[end.Package], end.Package), end.Action == "fail"
	for name, outcome := range pkg.outcomes {
		// A test that never ended was running when the package crashed or timed out. A benchmark has no end.
		if outcome == "" && failed {
			pkg.outcomes[name] = Failed
		} else if outcome == "" {
			delete(pkg.outcomes, name)
		}
	}
	if failed && !slices.Contains(slices.Collect(maps.Values(pkg.outcomes)), Failed) {
		pkg.outcomes[""] = Failed
	}
	messages, hasFailedCase := map[string]string{"": s.complaints[end.FailedBuild]}, map[string]bool{}
	for name, outcome := range pkg.outcomes {
		for id, isCase := (ID{Name: name}).Parent(); isCase && outcome.Red(); id, isCase = id.Parent() {
			hasFailedCase[id.Name] = true
		}
	}
	for i, line := range pkg.lines {
		if buildFailed().MatchString(line.Output) {
			pkg.outcomes[""] = Broken
		}
		red := pkg.outcomes[line.Test].Red()
		if !s.raw && !s.verbose && (red || line.Test == "") {
			fmt.Fprint(s.out, line.Output)
		}
		text := strings.TrimSpace(line.Output)
		if red && messages[line.Test] == "" && !strings.HasPrefix(text, "--- ") && (!hasFailedCase[line.Test] || s.complains(suite, text)) {
			messages[line.Test] = goMessage(line, pkg.lines[i+1:])
		}
	}
	if end.FailedBuild != "" {
		pkg.outcomes[""] = Broken
	}
	files, encoder := s.testFiles(suite), json.NewEncoder(s.report)
	for name, outcome := range pkg.outcomes {
		top, _, _ := strings.Cut(name, "/")
		err = errors.Join(err, encoder.Encode(Test{ID{suite, name}, files[top], outcome, firstLine(messages[name])}))
	}
	return err
}

// goMessage is a line of output. If that gives only a place, as testify's does, the message beneath it is joined on.
func goMessage(first goEvent, later []goEvent) string {
	text := strings.TrimSpace(first.Output)
	if text == "" || loggedAt().FindString(text) != text {
		return text
	}
	indent, _, _ := strings.Cut(first.Output, text)
	words := []string{text}
	for _, line := range later {
		switch {
		case line.Test != first.Test:
		case !strings.HasPrefix(line.Output, indent+" "):
			return strings.Join(words, " ")
		case !traceLine().MatchString(line.Output):
			words = append(words, strings.Fields(line.Output)...)
		}
	}
	return strings.Join(words, " ")
}

// complains tells a test's error from its log. Go prints both alike, so only the line of source can say.
func (s *goStream) complains(folder, output string) bool {
	at := loggedAt().FindStringSubmatch(output)
	if at == nil {
		return strings.HasPrefix(output, "panic: ")
	}
	source, _ := os.ReadFile(filepath.Join(s.workspace, folder, path.Base(at[1]))) // Another package's line counts as a log.
	number, _ := strconv.Atoi(at[2])
	lines := strings.Split(string(source), "\n")
	return len(source) > 0 && number > 0 && number <= len(lines) && !logCall().MatchString(lines[number-1])
}

// testFiles says which file defines each of a folder's tests.
func (s *goStream) testFiles(folder string) map[string]string {
	files, dir := map[string]string{}, os.DirFS(filepath.Join(s.workspace, folder))
	names, _ := fs.Glob(dir, "*_test.go") // The pattern is valid.
	for _, name := range names {
		source, _ := fs.ReadFile(dir, name) // Its tests then have no file.
		for _, match := range goTestFunc().FindAllSubmatch(source, -1) {
			files[string(match[1])] = path.Join(folder, name)
		}
	}
	return files
}

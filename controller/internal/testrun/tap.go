package testrun

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/lazy"
)

var (
	tapStart   = lazy.Regexp(`(?m)^(TAP version \d+|1\.\.\d+)\s*$`)
	tapPoint   = lazy.Regexp(`^( *)(not )?ok \d+(?: -)? ?(.*?)(?:\s*# (?i:(skip|todo)).*|\s*# time=.*| in \d+ms)?$`)
	tapVersion = lazy.Regexp(`(?m)^TAP version \d+`)
	tapPlan    = lazy.Regexp(`^1\.\.\d+`)
	// tapeTotal follows the last test.
	tapeTotal = lazy.Regexp(`^# (tests|pass|fail|skip) +\d+$|^# ok$`)
)

// readTAP takes a subtest as one test. tape has none: it names a test in a comment, and its points are only assertions.
func readTAP(output string, places locator) (tests []Test) {
	if !tapStart().MatchString(output) {
		return nil
	}
	// A command may start several programs, each with a stream of its own.
	for _, stream := range strings.Split(tapVersion().ReplaceAllString(output, "\x00$0"), "\x00") {
		tests = append(tests, readStream(strings.Split(stream, "\n"), places)...)
	}
	return tests
}

func readStream(lines []string, places locator) (tests []Test) {
	if len(lines) > 1 && strings.HasPrefix(lines[0], "TAP") && strings.HasPrefix(lines[1], "# ") && !strings.HasPrefix(lines[1], "# Subtest") {
		return readTape(lines)
	}
	// around are the subtests that have begun. Each level is indented by four.
	var around []string
	for i, line := range lines {
		depth := indentOf(line) / 4
		if name, begins := strings.CutPrefix(strings.TrimLeft(line, " "), "# Subtest: "); begins {
			around = append(around[:min(depth, len(around))], name)
		}
		point := tapPoint().FindStringSubmatch(line)
		if point == nil {
			continue
		}
		closes, names := depth < len(around), slices.Clone(around[:min(depth, len(around))])
		around = slices.Clip(around[:len(names)])
		test := Test{ID: ID{Suite: tapSuite}, Outcome: Passed}
		if names = append(names, cmp.Or(point[3], "unnamed")); places.find(names[0]) != "" {
			test.File = places.find(names[0])
			test.Suite, names = test.File, names[1:]
		}
		if test.Name = strings.Join(names, " > "); point[4] != "" {
			test.Outcome = Skipped
		} else if point[2] != "" {
			test.Message = tapMessage(lines[i+1:])
			test.Outcome = failure(test.Message)
		}
		// A file or a group speaks for itself only when it fails and nothing in it does.
		within := slices.DeleteFunc(slices.Clone(tests[max(0, len(tests)-1000):]), func(t Test) bool {
			return t.Suite != test.Suite || test.Name != "" && !strings.HasPrefix(t.Name, test.Name+" > ")
		})
		isAssertion := !closes && len(names) > 1
		if !isAssertion && (!closes || len(within) == 0 || test.Outcome.Red() && !slices.ContainsFunc(within, func(t Test) bool { return t.Outcome.Red() })) {
			tests = append(tests, test)
		}
	}
	return tests
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// tapSuite holds the tests whose file is not known.
const tapSuite = "tests"

// tapMessage is the message that follows a failure, or else the first words there, with AVA's details.
func tapMessage(lines []string) (message string) {
	for i, line := range lines {
		text := strings.Trim(line, " #-.")
		if own, isMessage := strings.CutPrefix(text, "message: "); tapPoint().MatchString(line) || tapPlan().MatchString(line) {
			break
		} else if isMessage && len(own) > len(">-") {
			return firstLine(own)
		} else if message != "" && (text == "details:" || text == "values:") {
			message += ": " + tapDetails(lines[i:])
		}
		message = cmp.Or(message, strings.TrimPrefix(text, "name: "))
	}
	return firstLine(cmp.Or(message, "failed"))
}

// tapLabel is a quoted key of YAML, with the mark of a value that has several lines.
var tapLabel = lazy.Regexp(`^'(.*):':(?: [|>]\d?-?$)?`)

// tapDetails joins what is indented under the first line.
func tapDetails(lines []string) string {
	var words []string
	for _, line := range lines[1:] {
		if line != "" && indentOf(line) <= indentOf(lines[0]) {
			break
		}
		words = append(words, strings.Fields(tapLabel().ReplaceAllString(strings.TrimSpace(line), "$1:"))...)
	}
	return strings.Join(words, " ")
}

func readTape(lines []string) (tests []Test) {
	for _, line := range lines {
		last, point := len(tests)-1, tapPoint().FindStringSubmatch(line)
		switch name, isHeading := strings.CutPrefix(line, "# "); {
		case tapPlan().MatchString(line):
			return tests
		case isHeading && !tapeTotal().MatchString(line):
			name, skipped := strings.CutPrefix(name, "SKIP ")
			tests = append(tests, Test{ID: ID{tapSuite, name}, Outcome: map[bool]Outcome{false: Passed, true: Skipped}[skipped]})
		case point != nil && point[2] != "" && point[4] == "" && last >= 0 && !tests[last].Outcome.Red():
			tests[last].Outcome, tests[last].Message = Failed, firstLine(cmp.Or(point[3], "failed"))
		}
	}
	// Without a plan, the last test threw, which ends tape.
	if last := len(tests) - 1; last >= 0 {
		thrown := slices.IndexFunc(lines, thrownError().MatchString)
		tests[last].Message = firstLine(append([]string{"it ended the run"}, lines...)[thrown+1])
		tests[last].Outcome = failure(tests[last].Message)
	}
	return tests
}

var thrownError = lazy.Regexp(`^\w*Error\b`)

// locateTitles gives a test that has only a title the one test file that quotes it.
func locateTitles(tests []Test, tree *os.Root, files []string) {
	const mostFiles, mostBytes = 2000, 32 << 20
	if !slices.ContainsFunc(tests, func(test Test) bool { return test.Suite == tapSuite }) {
		return
	}
	homes, room := map[string][]string{}, mostBytes
	candidates := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !titleSource().MatchString(file) || InTestData(file) })
	for _, file := range candidates[:min(len(candidates), mostFiles)] {
		if info, err := tree.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > int64(room) {
			continue
		}
		source, _ := tree.ReadFile(file) // Its tests then go without a file.
		room -= len(source)
		for _, match := range quotedTitle().FindAllSubmatch(source, -1) {
			title := string(slices.Concat(match[1:]...))
			homes[title] = append(homes[title], file)
		}
	}
	for i, test := range tests {
		parts := strings.Split(test.Name, " › ") // AVA puts the file's name first.
		title := parts[len(parts)-1]
		if found := slices.Compact(homes[title]); test.Suite == tapSuite && len(found) == 1 {
			tests[i].Suite, tests[i].File, tests[i].Name = found[0], found[0], title
		}
	}
}

var (
	titleSource = lazy.RegexpOf(func() string { return `(?i)` + ecosystem.All().Tests.TitleSources })
	quotedTitle = lazy.Regexp(`(?:@test |\b(?:test|tape|it)(?:\.\w+)*\(\s*)(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)')`)
)

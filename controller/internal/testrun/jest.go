package testrun

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
	"gh-factory/runtime/toolbox"
)

// jestExtension marks Jest's JSON, which Vitest, assets/reporter.mjs and assets/mocha.cjs write too. Jest has no JUnit of its own.
const jestExtension = ".jest"

type jestReport struct {
	TestResults []struct {
		Name, Status, Message string
		AssertionResults      []struct {
			AncestorTitles, FailureMessages []string
			Title, Status                   string
		}
	}
}

// beforeStack is a message on one line. Its first alone would lack the values that differ.
func beforeStack(message string) string {
	message, _, _ = strings.Cut(message, "\n    at ")
	return firstLine(strings.Join(strings.Fields(message), " "))
}

func readJest(file io.Reader, places locator) ([]Test, error) {
	var report jestReport
	if err := json.NewDecoder(file).Decode(&report); err != nil {
		return nil, err
	}
	var tests []Test
	for _, suite := range report.TestResults {
		file, explained := places.relative(suite.Name), false
		for _, result := range suite.AssertionResults {
			name := strings.Join(append(slices.Clone(result.AncestorTitles), result.Title), " > ")
			test := Test{ID: ID{file, name}, File: file, Outcome: Skipped}
			switch message := plain(strings.Join(result.FailureMessages, "\n")); result.Status {
			case "passed":
				test.Outcome = Passed
			case "failed":
				test.Outcome, test.Message, explained = scriptFailure(message, suite.Name), beforeStack(message), true
			}
			tests = append(tests, test)
		}
		whole := Test{ID: ID{Suite: file}, File: file, Outcome: Passed}
		if message := plain(suite.Message); suite.Status == "failed" && !explained {
			whole.Outcome, whole.Message = Failed, firstLine(cmp.Or(errorLine().FindString(message), message))
			if len(suite.AssertionResults) == 0 && !strings.Contains(message, "AssertionError") {
				whole.Outcome = Broken
			}
		}
		if whole.Outcome.Red() || len(suite.AssertionResults) == 0 {
			tests = append(tests, whole)
		}
	}
	return numberRepeats(tests), nil
}

var (
	errorLine   = lazy.Regexp(`(?m)^\s*(\w*Error\b|Cannot find).*`)
	notCallable = lazy.Regexp(`\ATypeError: (?:.* is not a (?:function|constructor)|Right-hand side of 'instanceof' is not an object)\n\s+at (.*)`)
)

// scriptFailure knows that a missing export is undefined, so that the test's own call of it fails.
func scriptFailure(message, testFile string) Outcome {
	if match := notCallable().FindStringSubmatch(message); match != nil {
		unescaped, _ := url.PathUnescape(match[1]) // An ES module's frame has a URL. What does not decode is none.
		if strings.Contains(match[1], testFile) || strings.Contains(unescaped, testFile) {
			return Broken
		}
	}
	return failure(message)
}

func plain(coloured string) string {
	var text strings.Builder
	_, _ = io.WriteString(toolbox.WithoutEscapes(&text), coloured) // A Builder takes all.
	return text.String()
}

package testrun

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"gh-factory/runtime/lazy"
)

var (
	runnerScript = lazy.Regexp(`/node_modules/(?:\.bin/(jest|vitest|_?mocha|ava)|(jest)(?:-cli)?/bin/jest(?:\.js)?|(vitest)/vitest\.mjs|(mocha)/bin/_?mocha(?:\.js)?|(ava)/(?:entrypoints/)?cli\.m?js)$`)
	scriptFile   = lazy.Regexp(`\.([cm]?[jt]s|[jt]sx)$`)
)

func (p *Probe) preload() string { return "--require " + strconv.Quote(p.asset("preload.cjs")) }

// nodeRunner names the test runner that node's arguments start, or returns "".
func nodeRunner(args []string) string {
	inScript := false
	for i, arg := range args {
		full, _ := filepath.Abs(arg) // Without it, nothing matches.
		if match := runnerScript().FindStringSubmatch(full); match != nil {
			return strings.TrimPrefix(strings.Join(match[1:], ""), "_")
		}
		// After a script, as in c8 node --test, the flag is for a node that is yet to start.
		if arg == "--test" && !inScript {
			return "node"
		}
		mayBeValue := i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=")
		inScript = inScript || !strings.HasPrefix(arg, "-") && !mayBeValue
	}
	return ""
}

func (p *Probe) runNode(program string, args []string) (int, error) {
	runner := nodeRunner(args)
	if runner == "" {
		// Under its bare name, as env starts it, a wrapper that spawns process.argv0 comes back to the shim.
		return 0, syscall.Exec(program, append([]string{"node"}, args...), os.Environ())
	}
	report, err := p.newReport(jestExtension)
	if err != nil {
		return 0, err
	}
	p.withdraw()
	only := p.fullPaths(p.Only, isScript)
	// A script that names its own file for results keeps it.
	ownFile := slices.ContainsFunc(args, func(arg string) bool { return arg == "--outputFile" || strings.HasPrefix(arg, "--outputFile=") })
	switch {
	case runner == "node":
		args = p.forNodeRunner(args, report.Name(), only)
	case runner == "mocha":
		setenv("GH_FACTORY_MOCHA_REPORT", report.Name())
		args = withOptions(args, nil, "--require", p.asset("mocha.cjs"))
	case runner == "ava":
		args = append(without(args, "--verbose", "-v", "--tap", "-t"), "--tap")
	case ownFile:
	case runner == "jest":
		args = p.forJest(args, report.Name(), only)
	default:
		args = withOptions(args, only, append(p.coverScripts(runner), "--reporter=default", "--reporter=json", "--outputFile.json="+report.Name())...)
	}
	return become(program, args)
}

// withOptions puts the options before any "--", after which all are file names.
func withOptions(args, only []string, options ...string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	if len(only) > 0 && !slices.Contains(args, "--passWithNoTests") {
		options = append([]string{"--passWithNoTests"}, options...)
	}
	return slices.Concat(args[:end], options, args[end:], only)
}

// forJest adds the options for a report, and a script that hides them from the tests.
func (p *Probe) forJest(args []string, report string, only []string) []string {
	given, _ := json.Marshal(args) // Strings always encode.
	setenv("GH_FACTORY_JEST_ARGS", string(given))
	for i, file := range only {
		only[i] = regexp.QuoteMeta(file) + "$"
	}
	args = withOptions(args, only, append(p.coverScripts("jest"), "--json", "--outputFile="+report)...)
	return append([]string{"--require", p.asset("jest.cjs")}, args...)
}

// forNodeRunner adds a reporter. Node wants a destination for each as soon as there are two.
func (p *Probe) forNodeRunner(args []string, report string, only []string) []string {
	count := func(flag string) (n int) {
		for _, arg := range args {
			if name, _, _ := strings.Cut(arg, "="); name == flag {
				n++
			}
		}
		return n
	}
	options := []string{"--test-reporter=" + p.asset("reporter.mjs"), "--test-reporter-destination=" + report}
	if count("--test-reporter") == 0 {
		options = append(options, "--test-reporter=spec")
	}
	if count("--test-reporter-destination") == 0 {
		options = append(options, "--test-reporter-destination=stdout")
	}
	if len(only) > 0 {
		places := locator{workspace: p.Workspace}
		args = slices.DeleteFunc(args, func(arg string) bool {
			full, _ := filepath.Abs(arg) // Without it, the file stays.
			return slices.Contains(p.Others, places.relative(full))
		})
		// Where a folder or a pattern is left, all of it runs.
		if strings.HasPrefix(args[len(args)-1], "-") {
			args = append(args, only...)
		}
	}
	return slices.Concat(options, args)
}

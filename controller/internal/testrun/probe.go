package testrun

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
)

// A probe's folder holds these, and the assets.
const (
	shimsDir   = "bin"
	reportsDir = "reports"
	planFile   = "plan.json"
)

const pytestReport = "pytest.xml"

// maxReportBytes bounds one report.
const maxReportBytes = 64 << 20

//go:embed assets
var assets embed.FS

// Selection narrows a command to some of its suites, as far as its runner allows. The zero value runs all.
type Selection struct {
	Only []string
	// Others are the rest that the command is known to run.
	Others []string
}

// Probe serves one command.
type Probe struct {
	// Dir has to be writable for the command, with its bin first on PATH.
	Dir       string
	Workspace string
	Selection
	// Cover are the files whose lines are to be measured.
	Cover []string
	// PlainPytest leaves pytest as it is, so that it gives only an exit status.
	PlainPytest bool
}

// NewProbe makes a probe's folder in scratch. has says whether a program is on the command's PATH.
func NewProbe(scratch, workspace string, selection Selection, cover []string, has func(program string) bool) (p *Probe, err error) {
	p = &Probe{Selection: selection, Cover: cover}
	// Runners report real paths.
	if p.Workspace, err = filepath.EvalSymlinks(workspace); err != nil {
		return nil, err
	}
	if p.Dir, err = os.MkdirTemp(scratch, "probe-"); err != nil {
		return nil, err
	}
	self, selfErr := os.Executable()
	plan, planErr := json.Marshal(p)
	err = errors.Join(selfErr, planErr, os.CopyFS(p.Dir, assets), os.WriteFile(filepath.Join(p.Dir, planFile), plan, 0o600),
		os.Mkdir(filepath.Join(p.Dir, shimsDir), 0o700), os.Mkdir(filepath.Join(p.Dir, reportsDir), 0o700))
	for program := range shims() {
		if has(program) {
			script := fmt.Sprintf("#!/bin/sh\nexec %s %s %s %s \"$@\"\n", quote(self), shimFlag, quote(p.Dir), program)
			err = errors.Join(err, os.WriteFile(filepath.Join(p.Dir, shimsDir, program), []byte(script), 0o700))
		}
	}
	return p, err
}

// quote serves both sh and Python's shlex.
func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'" }

// Close removes the folder.
func (p *Probe) Close() error { return workspace.Remove(p.Dir) }

// Options are words to add to the command's variables.
func (p *Probe) Options() map[string]string {
	options := map[string]string{"NODE_OPTIONS": p.preload()}
	// Ruby has no way to quote a word of its variable.
	if !strings.ContainsAny(p.Dir, " \t") {
		options["RUBYOPT"] = "-r" + p.asset("ruby.rb")
	}
	if p.PlainPytest {
		return options
	}
	// pytest expands the variable, which tells the folder that it ran in.
	pytest := []string{quote("--junitxml=" + filepath.Join(p.Dir, reportsDir, "$PWD", pytestReport)), "-o junit_family=xunit1 --continue-on-collection-errors --maxfail=0"}
	room := 100 << 10 // A variable holds 128 KiB.
	for _, suite := range p.Others {
		if word := quote("--ignore=" + filepath.Join(p.Workspace, suite)); isPython(suite) && len(word) < room {
			pytest, room = append(pytest, word), room-len(word)-1
		}
	}
	options["PYTEST_ADDOPTS"] = strings.Join(pytest, " ")
	return options
}

var refusedOption = lazy.Regexp(`unrecognized arguments: .*--junitxml=.*/` + pytestReport)

// PytestRefused reports whether a command's output shows a pytest whose JUnit plugin is turned off.
func PytestRefused(output []byte) bool { return refusedOption().Match(output) }

func (p *Probe) asset(name string) string { return filepath.Join(p.Dir, "assets", name) }

// fullPaths gives those of the workspace's files whose names match.
func (p *Probe) fullPaths(files []string, match func(file string) bool) (paths []string) {
	for _, file := range files {
		if match(file) {
			paths = append(paths, filepath.Join(p.Workspace, file))
		}
	}
	return paths
}

func isGo(file string) bool     { return path.Ext(file) == ".go" }
func isPython(file string) bool { return path.Ext(file) == ".py" }
func isScript(file string) bool { return scriptFile().MatchString(file) }

// newReport returns a name that no other runner of the command has.
func (p *Probe) newReport(extension string) (*os.File, error) {
	return os.CreateTemp(filepath.Join(p.Dir, reportsDir), "*"+extension)
}

// Collect reads what the runners reported, and the JUnit reports that are named from the workspace's top, or else the command's output.
// files are the tree's. A report that cannot be read is a problem, and the results are then not whole.
func (p *Probe) Collect(junit, files []string, output string) (_ Results, problems error) {
	places := newLocator(p.Workspace, files)
	var tests []Test
	read := func(root *os.Root, name, folder string) {
		found, err := readReport(root, name, places.from(folder))
		if tests = append(tests, found...); err != nil {
			problems = errors.Join(problems, fmt.Errorf("the test report %s: %w", path.Base(name), err))
		}
	}
	// The command could write both folders, so no link may lead out of them.
	own, err := os.OpenRoot(p.Dir)
	if err != nil {
		return nil, err
	}
	defer own.Close()
	err = fs.WalkDir(own.FS(), reportsDir, func(name string, entry fs.DirEntry, err error) error {
		folder := places.relative(path.Dir(strings.TrimPrefix(name, reportsDir)))
		// A pytest that ran outside the workspace, or in a fixture, was started by a test.
		if err == nil && !entry.IsDir() && path.Ext(name) != lcovExtension && (entry.Name() != pytestReport || !path.IsAbs(folder) && !InTestData(folder)) {
			read(own, name, folder)
		}
		return err
	})
	tree, treeErr := os.OpenRoot(p.Workspace)
	if err != nil || treeErr != nil {
		return nil, errors.Join(err, treeErr)
	}
	defer tree.Close()
	for _, name := range junit {
		read(tree, name, path.Dir(name))
	}
	if len(tests) == 0 && problems == nil {
		tests = readPrinted(output, places)
		locateTitles(tests, tree, files)
	}
	return Merge(tests), problems
}

func readReport(root *os.Root, name string, places locator) ([]Test, error) {
	switch info, err := root.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxReportBytes:
		return nil, fmt.Errorf("it is not a file of at most %d MiB", maxReportBytes>>20)
	case info.Size() == 0:
		return nil, nil // Its runner ended before any test.
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	switch path.Ext(name) {
	case ownExtension:
		return readOwn(file, places)
	case trxExtension:
		return readTRX(file, places)
	case jestExtension:
		return readJest(file, places)
	}
	return readJUnit(file, places)
}

// ownExtension marks a report that is a Test on each line.
const ownExtension = ".tests"

func readOwn(report io.Reader, places locator) (tests []Test, err error) {
	for decoder := json.NewDecoder(report); decoder.More() && err == nil; {
		tests = append(tests, Test{})
		test := &tests[len(tests)-1]
		if err = decoder.Decode(test); path.IsAbs(test.Suite) && test.File == "" {
			test.Suite, test.File = places.relative(test.Suite), places.find(test.Suite)
		}
	}
	return tests, err
}

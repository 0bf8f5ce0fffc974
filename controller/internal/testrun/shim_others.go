package testrun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// runCargo has nextest write JUnit, which it does only when a profile says so, and cargo test name each test and go on past a failure.
func (p *Probe) runCargo(program string, args []string) (int, error) {
	command := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") })
	switch rest := append(slices.Clone(args[max(command, 0):]), "", ""); {
	case rest[0] == "nextest" && (rest[1] == "run" || rest[1] == "r"):
		p.withdraw()
		args = slices.Insert(args, command+2, "--tool-config-file", "gh-factory:"+p.asset("nextest.toml"))
	case rest[0] == "test":
		p.withdraw()
		args = slices.Insert(without(args, "--no-fail-fast"), command+1, "--no-fail-fast")
		// Only at its usual verbosity does cargo say which file a suite comes from.
		args = without(args, "-q", "--quiet", "-v", "-vv", "--verbose")
		setenv("CARGO_TERM_VERBOSE", "false")
		setenv("CARGO_TERM_QUIET", "false")
	}
	return become(program, args)
}

// runPnpm keeps one member's old failure from hiding the others' tests. For a single script, the same flag would make every exit status 0.
func (p *Probe) runPnpm(program string, args []string) (int, error) {
	own := args[:max(slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "test") }), 0)]
	if slices.ContainsFunc(own, func(arg string) bool {
		return arg == "-r" || arg == "--recursive" || arg == "-F" || strings.HasPrefix(arg, "--filter")
	}) {
		args = append([]string{"--no-bail"}, args...)
	}
	return become(program, args)
}

// runPython has unittest name each test, and pytest go on past a failure even under -x.
func (p *Probe) runPython(program string, args []string) (int, error) {
	p.coverPython()
	// pip leaves out a program whose package the environment takes from the system. The system's own would not see the project's packages.
	if name := filepath.Base(program); !strings.HasPrefix(name, "python") {
		for _, folder := range p.pathWithoutShims() {
			settings, _ := os.ReadFile(filepath.Join(folder, "../pyvenv.cfg")) // Other folders have none.
			if folder == filepath.Dir(program) {
				break
			} else if strings.Contains(string(settings), "include-system-site-packages = true") {
				program, args = filepath.Join(folder, "python"), append([]string{"-m", name}, args...)
				break
			}
		}
	}
	module := slices.Index(args, "-m")
	runs := func(name string) bool {
		return filepath.Base(program) == name || module >= 0 && module+1 < len(args) && args[module+1] == name
	}
	switch {
	case runs("pytest"):
		args = withOptions(args, nil, "--maxfail=0")
	case runs("unittest"):
		p.withdraw()
		args = append(without(args, "-q", "--quiet", "-f", "--failfast"), "-v")
	case len(args) > 1 && filepath.Base(args[0]) == "manage.py" && args[1] == "test":
		p.withdraw()
		args = append(args, "--verbosity=2")
	}
	return become(program, args)
}

func (p *Probe) runPHP(program string, args []string) (int, error) {
	if slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasSuffix(filepath.Base(arg), "phpunit") || filepath.Base(arg) == "pest"
	}) && !slices.Contains(args, "--log-junit") {
		return p.runPHPUnit(program, args)
	}
	return become(program, args)
}

// runPHPUnit adds a JUnit report. It is also the shim for one that does not start through env.
func (p *Probe) runPHPUnit(program string, args []string) (int, error) {
	report, err := p.newReport(".xml")
	if err != nil {
		return 0, err
	}
	p.withdraw()
	return become(program, append(args, "--log-junit", report.Name()))
}

func (p *Probe) runDotnet(program string, args []string) (int, error) {
	if len(args) > 0 && args[0] == "test" && !slices.Contains(args, "--results-directory") {
		p.withdraw()
		args = withOptions(args, nil, "--logger", "trx", "--results-directory", filepath.Join(p.Dir, reportsDir))
	}
	return become(program, args)
}

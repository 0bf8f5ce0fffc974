package testrun

import (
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
		args = slices.Insert(slices.DeleteFunc(args, func(arg string) bool { return arg == "--no-fail-fast" }), command+1, "--no-fail-fast")
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == "-q" || arg == "--quiet" })
	}
	return become(program, args)
}

// runPython has unittest name each test, and pytest go on past a failure even under -x.
func (p *Probe) runPython(program string, args []string) (int, error) {
	module := slices.Index(args, "-m")
	runs := func(name string) bool {
		return filepath.Base(program) == name || module >= 0 && module+1 < len(args) && args[module+1] == name
	}
	switch {
	case runs("pytest"):
		args = withOptions(args, nil, "--maxfail=0")
	case runs("unittest"):
		p.withdraw()
		args = append(slices.DeleteFunc(args, func(arg string) bool { return slices.Contains([]string{"-q", "--quiet", "-f", "--failfast"}, arg) }), "-v")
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
		report, err := p.newReport(".xml")
		if err != nil {
			return 0, err
		}
		p.withdraw()
		args = append(args, "--log-junit", report.Name())
	}
	return become(program, args)
}

// runPHPUnit is for one that does not start through env.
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

package testrun

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// goArgs is a command line of go test.
type goArgs struct {
	// before are the words up to and with "test", and after those that go to the test binary.
	before, flags, packages, after []string
	// values are by flag name, and "true" for a switch.
	values map[string]string
}

// parseGoTest returns false for any other command, and for one that runs no test.
func parseGoTest(args []string) (g goArgs, ok bool) {
	at := slices.Index(args, "test")
	if at < 0 || at > 0 && !strings.HasPrefix(args[0], "-C") || at > 2 {
		return g, false
	}
	valued := strings.Fields(`C asmflags bench benchtime blockprofile blockprofilerate buildmode compiler count covermode coverpkg
		coverprofile cpu cpuprofile exec fuzz fuzzminimizetime fuzztime gccgoflags gcflags installsuffix ldflags list memprofile
		memprofilerate mod modfile mutexprofile mutexprofilefraction o outputdir overlay p parallel pgo pkgdir run shuffle skip tags
		timeout toolexec trace vet`)
	switches := strings.Fields(`a artifacts asan benchmem buildvcs c cover failfast fullpath json linkshared modcacherw msan n race short trimpath v work x`)
	g.before, g.values = slices.Clone(args[:at+1]), map[string]string{}
	for i := at + 1; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			g.packages = append(g.packages, args[i])
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test."), "=")
		words := args[i : i+1]
		switch takesValue := slices.Contains(valued, name); {
		case !takesValue && !slices.Contains(switches, name):
			// As for go itself, the list of packages ends at a flag that it does not know.
			g.after, i = args[i:], len(args)
			continue
		case takesValue && !hasValue && i+1 < len(args):
			words, value = args[i:i+2], args[i+1]
			i++
		case !hasValue:
			value = "true"
		}
		if g.values[name] = value; name == "C" {
			g.before = append(g.before, words...)
		} else {
			g.flags = append(g.flags, words...)
		}
	}
	return g, g.values["c"]+g.values["n"]+g.values["list"] == ""
}

// runGo runs go test with -json, and prints what the command asked for.
func (p *Probe) runGo(program string, args []string) (int, error) {
	g, isTest := parseGoTest(args)
	if !isTest {
		return become(program, args)
	}
	p.withdraw()
	folders, order := p.listPackages(program, g)
	if len(p.Only) > 0 && len(order) > 0 && !slices.Contains(order, "command-line-arguments") {
		if g.packages = slices.DeleteFunc(order, func(name string) bool { return !slices.Contains(p.Only, folders[name]) }); len(g.packages) == 0 {
			return 0, nil
		}
	}
	report, err := p.newReport(ownExtension)
	if err != nil {
		return 0, err
	}
	covering, reportCoverage, err := p.coverGo(program, g)
	if err != nil {
		return 0, err
	}
	// Go's cache of results does not see a program that a test builds or starts. The command's own -count wins.
	test := exec.Command(program, slices.Concat(g.before, []string{"-count=1"}, g.flags, covering, []string{"-json"}, g.packages, g.after)...)
	test.Stdin, test.Stderr = os.Stdin, os.Stderr
	events, err := test.StdoutPipe()
	if err == nil {
		err = test.Start()
	}
	if err != nil {
		return 0, err
	}
	stream := goStream{
		out: os.Stdout, report: report, workspace: p.Workspace, folders: folders,
		raw: g.values["json"] == "true", verbose: g.values["v"] == "true" || g.values["bench"] != "",
	}
	err = stream.follow(events)
	exit, failed := errors.AsType[*exec.ExitError](test.Wait())
	if err = errors.Join(err, reportCoverage()); failed {
		return max(exit.ExitCode(), 1), err
	}
	return 0, err
}

// listPackages returns each import path's folder. What it cannot list keeps its import path.
func (p *Probe) listPackages(program string, g goArgs) (folders map[string]string, order []string) {
	args := slices.Clone(g.before)
	args[slices.Index(args, "test")] = "list"
	args = append(args, "-e", "-find", "-f", "{{.ImportPath}} {{.Dir}}")
	for _, name := range []string{"tags", "mod", "modfile"} {
		if value := g.values[name]; value != "" {
			args = append(args, "-"+name+"="+value)
		}
	}
	listing, _ := exec.Command(program, append(args, g.packages...)...).Output()
	folders = map[string]string{}
	for line := range strings.Lines(string(listing)) {
		name, folder, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		folders[name], order = locator{workspace: p.Workspace}.relative(folder), append(order, name)
	}
	return folders, order
}

package testrun

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const shimFlag = "--test-shim"

// A shim is given the real program's path, and returns only if it could not start that or has run it itself.
type shim func(p *Probe, program string, args []string) (status int, err error)

func shims() map[string]shim {
	return map[string]shim{
		"go": (*Probe).runGo, "node": (*Probe).runNode, "cargo": (*Probe).runCargo, "php": (*Probe).runPHP, "phpunit": (*Probe).runPHPUnit, "dotnet": (*Probe).runDotnet,
		"python": (*Probe).runPython, "python3": (*Probe).runPython, "pytest": (*Probe).runPython, "coverage": (*Probe).runPython, "pnpm": (*Probe).runPnpm,
	}
}

// RunShimIfAsked never returns in a process that a command started in the place of a test runner.
func RunShimIfAsked() {
	if len(os.Args) < 4 || os.Args[1] != shimFlag {
		return
	}
	status, err := runShim(os.Args[2], os.Args[3], os.Args[4:])
	if err != nil {
		const cannotRun = 126
		fmt.Fprintf(os.Stderr, "gh-factory: start %s: %v\n", os.Args[3], err)
		status = cannotRun
	}
	os.Exit(status)
}

func runShim(dir, name string, args []string) (int, error) {
	var p Probe
	plan, err := os.ReadFile(filepath.Join(dir, planFile))
	if err == nil {
		err = json.Unmarshal(plan, &p)
	}
	if err != nil {
		return 0, err
	}
	for _, folder := range p.pathWithoutShims() {
		if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			// pytest cannot withdraw the probe from the runners that its tests start.
			if os.Getenv("PYTEST_CURRENT_TEST") != "" {
				return become(program, args)
			}
			return shims()[name](&p, program, args)
		}
	}
	return 0, exec.ErrNotFound
}

// pathWithoutShims also leaves out Yarn's wrappers, which lead back to the shim.
func (p *Probe) pathWithoutShims() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		name := filepath.Base(folder)
		return folder == filepath.Join(p.Dir, shimsDir) || strings.HasPrefix(name, "yarn--") || strings.HasPrefix(name, "xfs-")
	})
}

// withdraw keeps the probe from the runners that tests themselves start.
func (p *Probe) withdraw() {
	for name, own := range p.Options() {
		setenv(name, strings.TrimSpace(strings.ReplaceAll(os.Getenv(name), own, "")))
	}
	setenv("PATH", strings.Join(p.pathWithoutShims(), ":"))
}

// setenv cannot fail: the names are valid, and the values come from paths, arguments and variables, which hold no NUL.
func setenv(name, value string) { _ = os.Setenv(name, value) }

func become(program string, args []string) (int, error) {
	return 0, syscall.Exec(program, append([]string{program}, args...), os.Environ())
}

// without deletes the unwanted words from args.
func without(args []string, unwanted ...string) []string {
	return slices.DeleteFunc(args, func(arg string) bool { return slices.Contains(unwanted, arg) })
}

package testrun

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/cover"
)

// coverGo gives the flags that measure the packages of the files in Cover, and a function that reports their profile.
func (p *Probe) coverGo(program string, g goArgs) (flags []string, report func() error, _ error) {
	g.packages = nil
	for _, file := range p.fullPaths(p.Cover, isGo) {
		g.packages = append(g.packages, filepath.Dir(file))
	}
	if report = func() error { return nil }; len(g.packages) == 0 {
		return nil, report, nil
	}
	folders, names := p.listPackages(program, g)
	// Another module's package has no folder here.
	if names = slices.DeleteFunc(names, func(name string) bool { return folders[name] == "" }); len(names) == 0 {
		return nil, report, nil
	}
	lcov, err := p.newReport(lcovExtension)
	if err != nil {
		return nil, nil, err
	}
	profile := filepath.Join(p.Dir, filepath.Base(lcov.Name())+".out")
	return []string{"-coverprofile=" + profile, "-coverpkg=" + strings.Join(names, ",")}, func() error {
		profiles, _ := cover.ParseProfiles(profile) // A build that fails leaves none.
		var text strings.Builder
		for _, file := range profiles {
			fmt.Fprintf(&text, "SF:%s\n", filepath.Join(p.Workspace, folders[path.Dir(file.FileName)], path.Base(file.FileName)))
			for _, block := range file.Blocks {
				for line := block.StartLine; line <= block.EndLine && block.NumStmt > 0; line++ {
					fmt.Fprintf(&text, "DA:%d,%d\n", line, block.Count)
				}
			}
		}
		_, err := lcov.WriteString(text.String())
		return errors.Join(err, lcov.Close())
	}, nil
}

// coverScripts gives the options with which Jest or Vitest measures. Both compile what they run, so Node's own count is of no use.
func (p *Probe) coverScripts(runner string) []string {
	if !slices.ContainsFunc(p.Cover, isScript) {
		return nil
	}
	_ = os.Unsetenv("NODE_V8_COVERAGE") // The name is valid.
	here, _ := os.Getwd()               // Without it, a file goes by its name alone.
	reports := filepath.Join(p.Dir, coverageDir, url.PathEscape(locator{workspace: p.Workspace}.relative(here)+"/"))
	if runner == "jest" {
		return []string{"--coverageReporters=lcovonly", "--coverage", "--coverageDirectory=" + reports}
	}
	for folder := here; strings.HasPrefix(folder, p.Workspace); folder = filepath.Dir(folder) {
		for _, provider := range []string{"v8", "istanbul"} {
			if _, err := os.Stat(filepath.Join(folder, "node_modules/@vitest/coverage-"+provider)); err == nil {
				return []string{"--coverage.enabled", "--coverage.provider=" + provider, "--coverage.reporter=lcovonly", "--coverage.reportsDirectory=" + reports}
			}
		}
	}
	return nil
}

// coverPython puts the measuring back on the path of a command that sets its own.
func (p *Probe) coverPython() {
	folders := filepath.SplitList(os.Getenv("PYTHONPATH"))
	if slices.ContainsFunc(p.Cover, isPython) && !slices.Contains(folders, p.asset("")) {
		setenv("PYTHONPATH", strings.Join(append([]string{p.asset("")}, folders...), ":"))
	}
}

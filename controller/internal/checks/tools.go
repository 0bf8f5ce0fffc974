package checks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/internal/gate"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
	"gh-factory/skills/profile"
)

// provide fetches the tools that the detected commands need. A failure shows in the command that then cannot run.
func (in *installer) provide(ctx context.Context, runner gate.Runner, early bool, logDir string) error {
	for i, p := range in.provisions() {
		if p.Early != early || p.Program != "" && in.workspaces.Current.Sandbox.Find(p.Program) != "" {
			continue
		}
		check, err := in.launcher.runLogged(ctx, runner, record.PhaseInstall, p.Script, fmt.Sprintf("%s/tools-%d.log", logDir, i+1))
		if err != nil {
			return err
		} else if !check.Passed {
			in.log.Warn(fmt.Sprintf("a tool that the checks need could not be installed: see %s in the run's folder", check.Log))
		}
	}
	return nil
}

// provisions are none where the user says how to install.
func (in *installer) provisions() []profile.Provision {
	if in.run.Settings.Repository.Commands.Install != nil {
		return nil
	}
	return in.workspaces.Current.Base.Profile.Provisions
}

var (
	// plainVersion is a pin that names one version or one series. A range lets any do.
	plainVersion   = lazy.Regexp(`^v?(\d+(?:\.\d+)*)(?:\.x)*$`)
	printedVersion = lazy.Regexp(`\d+(\.\d+)+|"\d+"`)
)

// useFirst puts a toolchain's folder on PATH, after the test probe's and the workspace's own.
const useFirst = `use() { local own=${PATH%"$PWD"/*}; local last=${PATH#"$own"}; PATH=$own${last%%:*}:$1:${last#*:}; }; `

// HonourPins gives what has to come before each command for it to use the pinned toolchains, and a warning for each that this machine lacks.
func (w *Workspace) HonourPins(ctx context.Context) (prelude string, warnings []string) {
	found := w.Base.Profile
	pins := slices.Concat(slices.DeleteFunc(slices.Clone(found.Tools), func(t profile.Tool) bool {
		return !slices.Contains(found.VersionFiles, t.Source) || strings.Contains(t.Source, "/")
	}), found.Pins)
	for _, name := range slices.Sorted(maps.Keys(ecosystem.All().Pins)) {
		i := slices.IndexFunc(pins, func(t profile.Tool) bool { return t.Name == name })
		if i < 0 {
			continue
		}
		how, wanted := ecosystem.All().Pins[name], plainVersion().ReplaceAllString(pins[i].Version, "$1")
		ask := func(before string) string {
			output := toolbox.NewCapture(4 << 10)
			result, err := w.Sandbox.Run(ctx, sandbox.Command{Script: before + how.Version, Output: output, Timeout: time.Minute, Layer: w.layers.base})
			if err != nil || !result.OK() {
				return ""
			}
			return strings.Trim(printedVersion().FindString(output.String()), `"`)
		}
		fits := func(version string) bool {
			return version != "" && (!plainVersion().MatchString(wanted) || strings.HasPrefix(version+".", wanted+".") || strings.HasPrefix(version, "1."+wanted+"."))
		}
		version := ask("")
		if fits(version) {
			continue
		}
		if choose := useFirst + "V=" + stop.Quote(wanted) + "; " + how.Choose + "; "; how.Choose != "" && fits(ask(choose)) {
			prelude += choose
			continue
		}
		if fallback := "export " + how.Fallback + "; "; how.Fallback != "" && (version == "" || pins[i].Source != scan.SourceCI) {
			if other := ask(fallback); other != "" {
				prelude, version = prelude+fallback, other
			}
		}
		warnings = append(warnings, fmt.Sprintf("%s pins %s %s, and the checks run with %s: install that version if they behave differently", pins[i].Source, name, pins[i].Version, cmp.Or(version, "none")))
	}
	return prelude, warnings
}

// usePins needs the base's files in the workspace, as version managers read them.
func (ws *Workspaces) usePins(ctx context.Context) error {
	if found := ws.Current.Base.Profile; len(found.VersionFiles)+len(found.Pins) == 0 {
		return nil
	}
	if err := ws.Current.ShowBase(ctx); err != nil {
		return err
	}
	ws.Current.prelude, ws.Current.unmetPins = ws.Current.HonourPins(ctx)
	ws.log.Warn(ws.Current.unmetPins...)
	return nil
}

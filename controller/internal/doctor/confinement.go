package doctor

import (
	"context"
	"os"
	"slices"
	"strings"

	"gh-factory/controller/internal/caches"
	"gh-factory/controller/internal/checks"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/allowlist"
)

// examineConfinement says what holds commands in, beyond the sandbox's mode.
func examineConfinement(ctx context.Context, all *diagnoses, t *target.Resolved, w *checks.Workspace) {
	all.add("limits", strings.Join(w.Sandbox.Enforcement(), "\n"), nil)
	for _, pattern := range t.Settings.Repository.HiddenPaths {
		if files, err := w.HiddenFiles(workspace.Hidden{pattern}); err == nil && files == nil {
			all.warn("hidden", "repository.hidden_paths has "+pattern+", which matches no file of the base or of sandbox.copy: check its spelling")
		}
	}
	listed := t.Settings.Sandbox.AllowHosts
	list, _ := allowlist.Parse(listed...) // The settings are valid.
	missing := slices.DeleteFunc(w.Hosts(ctx), list.Has)
	more := t.Command("warm", "--find-hosts") + " runs install to find any others."
	switch {
	case listed == nil && len(missing) > 0:
		all.add("network", "install may reach any host. To allow only these, add to your own config.yaml:\n"+allowlist.Lines(missing)+"\n"+more, nil)
	case listed == nil:
	case !w.Sandbox.HoldsToHosts():
		all.warn("network", checks.LooseAllowlist)
	case len(missing) > 0:
		all.warn("network", "install is known to ask for hosts that are not allowed. Add those that you trust:\n"+allowlist.Lines(missing)+"\n"+more)
	default:
		all.add("network", "only the hosts of sandbox.allow_hosts", nil)
	}
}

// Hosts are those that install is known to need. It leaves nothing in the data folder.
// Where no sandbox can be had, which Doctor explains, no package manager is asked.
func Hosts(ctx context.Context, t *target.Resolved) []string {
	hosts := caches.Of(t.CachesDir(), t.Clone.GitDir).Hosts()
	dir, err := os.MkdirTemp("", "gh-factory-hosts-")
	if err != nil {
		return hosts
	}
	defer workspace.Remove(dir) //nolint:errcheck // What stays is a temporary folder.
	scratch := *t
	scratch.Machine = new(*t.Machine)
	scratch.DataDir = dir
	w, err := checks.OpenSandboxed(ctx, &scratch, scratch.WorkDir("hosts"))
	if err != nil {
		return hosts
	}
	defer w.Close()
	if w.ShowBase(ctx) == nil {
		hosts = append(hosts, w.Hosts(ctx)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

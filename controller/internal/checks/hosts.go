package checks

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"gh-factory/internal/ecosystem"
	"gh-factory/runtime/allowlist"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/sandbox"
	"gh-factory/runtime/toolbox"
)

var webAddress = lazy.Regexp(`https?://[^\s"',|)\\\x60]+`)

// Hosts lists the entries of sandbox.allow_hosts that install is known to need: the registries that the package
// managers name, and the hosts that an install on a base was seen to reach. The workspace must show the base.
func (w *Workspace) Hosts(ctx context.Context) []string {
	var scripts []string
	registries := ecosystem.All().Sandbox.Registries
	for _, manifest := range slices.Sorted(maps.Keys(registries)) {
		if slices.ContainsFunc(w.Base.Profile.Manifests, func(file string) bool { return strings.HasSuffix("/"+file, "/"+manifest) }) && !slices.Contains(scripts, registries[manifest]) {
			scripts = append(scripts, registries[manifest])
		}
	}
	hosts, output := w.Cache.Hosts(), toolbox.NewCapture(64<<10)
	if scripts != nil {
		// A package manager that is missing names none.
		_, _ = w.Sandbox.Run(ctx, sandbox.Command{
			Script: "exec 2>/dev/null\n" + strings.Join(scripts, "\n"), Install: true, Offline: true, Layer: w.layers.base, Output: output, Timeout: time.Minute,
		})
	}
	for _, text := range webAddress().FindAllString(output.String(), -1) {
		if address, err := url.Parse(text); err == nil && (allowlist.List{Open: true}).Has(address.Host) {
			hosts = append(hosts, strings.ToLower(strings.TrimSuffix(address.Host, ":443")))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

package controller

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/service"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
)

// Service is how a repository's background worker stands.
type Service struct {
	Path      string `json:"path"`
	Installed bool   `json:"installed"`
	// State is in the words of systemd or launchd, and empty when it is unknown. Logs is the command that shows the output.
	State    string   `json:"state"`
	Logs     string   `json:"logs"`
	Warnings []string `json:"warnings"`
}

// serviceFor asks nothing of GitHub. It also returns the repository as a command in any folder has to name it.
func (c *Controller) serviceFor(ctx context.Context, where string) (_ service.Service, t *target.Resolved, repoFlag string, err error) {
	t = c.machine.Unresolved()
	var repo forge.Repo
	if target.NamesRemote(cmp.Or(where, ".")) {
		repo, err = forge.ParseRepo(c.machine.Environ, where)
		repoFlag = repo.Qualified()
	} else if t, err = c.machine.Locate(ctx, Target{Repo: where}); err == nil {
		var repos []forge.Repo
		if repos, err = forge.ReposOf(ctx, c.machine.Environ, t.Clone); err == nil {
			repo, repoFlag = repos[0], t.Clone.Root
		}
	}
	if err != nil {
		return service.Service{}, t, "", stop.Setup(err)
	}
	found, err := service.For(runtime.GOOS, "gh-factory-"+naming.Repository(repo.String(), repo.Qualified()), c.machine.Environ)
	return found, t, repoFlag, stop.Setup(err)
}

// InstallService has the user's service manager run `gh factory start` with the flags, for the request's repository.
// With start unset, it only writes the file.
func (c *Controller) InstallService(ctx context.Context, request Request, flags []string, start bool) (Service, error) {
	unit, t, repo, err := c.serviceFor(ctx, request.Repo)
	if err != nil {
		return Service{}, err
	}
	self, selfErr := os.Executable()
	_, runtimeErr := runtimes.Choose(c.machine, request.Runtime)
	if err := cmp.Or(selfErr, runtimeErr, t.Configure(ctx, request.ModelProfile), target.MakeAbsolute(&request.Script)); err != nil {
		return Service{}, err
	}
	definition := service.Definition{
		Command:     append([]string{self, "start", "--repo=" + repo, "--data-dir=" + c.machine.DataDir}, flags...),
		SecretsFile: filepath.Join(filepath.Dir(config.UserFile(c.machine.Environ)), "service.env"),
	}
	for _, flag := range [][2]string{{"--config=", c.machine.Config.File}, {"--script=", request.Script}} {
		if flag[1] != "" {
			definition.Command = append(definition.Command, flag[0]+flag[1])
		}
	}
	// These say where things are. A service gets none of the shell's variables by itself.
	for name := range strings.FieldsSeq(`PATH XDG_CONFIG_HOME XDG_CACHE_HOME GH_CONFIG_DIR GH_HOST GITHUB_API_URL GITHUB_SERVER_URL
COPILOT_CLI_PATH COPILOT_HOME COPILOT_GH_HOST FACTORY_RUNTIME`) {
		if value := c.machine.Getenv(name); value != "" {
			definition.Environment = append(definition.Environment, name+"="+value)
		}
	}
	if text := fmt.Sprint(definition); t.Redactor(repo, self).String(text) != text {
		return Service{}, stop.Setupf("a flag or an address holds a secret, which a service's file may not: put that in %s", definition.SecretsFile)
	}
	if err := unit.Write(definition); err != nil {
		return Service{}, stop.Setup(err)
	}
	installed := Service{Path: unit.Path, Installed: true, Logs: unit.Logs, Warnings: c.leftOutOfService(t, definition.SecretsFile)}
	if start {
		if err := unit.Start(ctx); err != nil {
			return installed, stop.Setupf("%s is written, and was not started: %w\nInstall it again from a login session", unit.Path, err)
		}
		installed.State, _ = unit.State(ctx) // It stays unknown.
	}
	return installed, nil
}

// leftOutOfService names the credentials that work in this shell, and that the service will lack.
func (c *Controller) leftOutOfService(t *target.Resolved, secretsFile string) []string {
	names := strings.Fields("GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN COPILOT_GITHUB_TOKEN HTTPS_PROXY https_proxy")
	names = append(names, t.Settings.SecretVariables()...)
	for _, provider := range t.Settings.ProvidersFor(t.Settings.Models, t.Getenv) {
		// An address that is left behind would send the key to the vendor in the place of a gateway.
		names = append(names, provider.APIKeyEnv, provider.Setting)
	}
	warnings := []string{}
	names = append(names, t.Settings.PrivateVariables()...)
	for i, name := range names {
		if c.machine.Getenv(name) != "" && slices.Index(names, name) == i {
			warnings = append(warnings, fmt.Sprintf("%s is not copied: if the worker needs it, set it in %s, with mode 600", name, secretsFile))
		}
	}
	return warnings
}

// ServiceStatus takes the repository as Target does.
func (c *Controller) ServiceStatus(ctx context.Context, repo string) (Service, error) {
	unit, _, _, err := c.serviceFor(ctx, repo)
	status := Service{Path: unit.Path, Installed: err == nil && unit.Installed(), Logs: unit.Logs, Warnings: []string{}}
	if status.Installed {
		var unknown error
		if status.State, unknown = unit.State(ctx); unknown != nil {
			status.Warnings = append(status.Warnings, unknown.Error())
		}
	}
	return status, err
}

// UninstallService waits for the worker's runs to finish. Their records stay.
func (c *Controller) UninstallService(ctx context.Context, repo string) (Service, error) {
	unit, _, _, err := c.serviceFor(ctx, repo)
	status := Service{Path: unit.Path, Logs: unit.Logs, Warnings: []string{}}
	if err != nil || !unit.Installed() {
		return status, err
	}
	c.machine.Announce("stopping the worker, which first finishes the runs under way")
	if err := unit.Stop(ctx); ctx.Err() != nil {
		return status, ctx.Err()
	} else if err != nil {
		status.Warnings = append(status.Warnings, "the worker may still be running: "+err.Error())
	}
	return status, unit.Remove(ctx)
}

package controller

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/service"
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
func (c *Controller) serviceFor(ctx context.Context, target string) (_ service.Service, s site, repoFlag string, err error) {
	var repo forge.Repo
	if namesRemote(cmp.Or(target, ".")) {
		repo, err = forge.ParseRepo(c.options.Environ, target)
		repoFlag = repo.Qualified()
	} else if s, err = c.locate(ctx, Target{Repo: target}); err == nil {
		var repos []forge.Repo
		if repos, err = forge.ReposOf(ctx, c.options.Environ, s.clone); err == nil {
			repo, repoFlag = repos[0], s.clone.Root
		}
	}
	if err != nil {
		return service.Service{}, s, "", asSetupError(err)
	}
	found, err := service.For(runtime.GOOS, "gh-factory-"+nameOf(repo), c.options.Environ)
	return found, s, repoFlag, asSetupError(err)
}

// InstallService has the user's service manager run `gh factory start` with the flags, for the request's repository.
// With start unset, it only writes the file.
func (c *Controller) InstallService(ctx context.Context, request Request, flags []string, start bool) (Service, error) {
	unit, s, repo, err := c.serviceFor(ctx, request.Repo)
	if err != nil {
		return Service{}, err
	}
	self, selfErr := os.Executable()
	_, runtimeErr := c.chooseRuntime(request.Runtime)
	if err := cmp.Or(selfErr, runtimeErr, c.configure(ctx, &s, request.ModelProfile), makeAbsolute(&request.Script)); err != nil {
		return Service{}, err
	}
	definition := service.Definition{
		Command:     append([]string{self, "start", "--repo=" + repo, "--data-dir=" + c.dataDir}, flags...),
		SecretsFile: filepath.Join(filepath.Dir(config.UserFile(c.options.Environ)), "service.env"),
	}
	for _, flag := range [][2]string{{"--config=", c.options.ConfigFile}, {"--script=", request.Script}} {
		if flag[1] != "" {
			definition.Command = append(definition.Command, flag[0]+flag[1])
		}
	}
	// These say where things are. A service gets none of the shell's variables by itself.
	for name := range strings.FieldsSeq(`PATH XDG_CONFIG_HOME XDG_CACHE_HOME GH_CONFIG_DIR GH_HOST GITHUB_API_URL GITHUB_SERVER_URL
		COPILOT_CLI_PATH COPILOT_HOME COPILOT_GH_HOST FACTORY_RUNTIME`) {
		if value := c.getenv(name); value != "" {
			definition.Environment = append(definition.Environment, name+"="+value)
		}
	}
	if text := fmt.Sprint(definition); c.redactorFor(s, repo, self).String(text) != text {
		return Service{}, setupErrorf("a flag or an address holds a secret, which a service's file may not: put that in %s", definition.SecretsFile)
	}
	if err := unit.Write(definition); err != nil {
		return Service{}, asSetupError(err)
	}
	installed := Service{Path: unit.Path, Installed: true, Logs: unit.Logs, Warnings: c.leftOutOfService(s, definition.SecretsFile)}
	if start {
		if err := unit.Start(ctx); err != nil {
			return installed, setupErrorf("%s is written, and was not started: %w\nInstall it again from a login session", unit.Path, err)
		}
		installed.State, _ = unit.State(ctx) // It stays unknown.
	}
	return installed, nil
}

// leftOutOfService names the credentials that work in this shell, and that the service will lack.
func (c *Controller) leftOutOfService(s site, secretsFile string) []string {
	names := strings.Fields("GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN COPILOT_GITHUB_TOKEN HTTPS_PROXY https_proxy")
	if provider := s.settings.Provider; provider != nil {
		names = append(names, provider.APIKeyEnv)
	}
	warnings := []string{}
	for _, name := range append(names, s.settings.Sandbox.InstallEnv...) {
		if c.getenv(name) != "" {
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
	c.announce("stopping the worker, which first finishes the runs under way")
	if err := unit.Stop(ctx); ctx.Err() != nil {
		return status, ctx.Err()
	} else if err != nil {
		status.Warnings = append(status.Warnings, "the worker may still be running: "+err.Error())
	}
	return status, unit.Remove(ctx)
}

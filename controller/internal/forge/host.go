// Package forge is all of gh-factory's traffic with GitHub. It is the only
// code that resolves or sends the GitHub token.
package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/process"
)

const dotCom = "github.com"

// fixFor picks the fix that can be followed where this process runs: nobody can sign in on a runner.
func fixFor(environ []string, ownMachine, runner string) string {
	if process.Getenv(environ, "GITHUB_ACTIONS") == "true" {
		return runner
	}
	return ownMachine
}

// host is where one GitHub answers.
type host struct {
	// name is how gh knows it.
	name                 string
	server, api, graphQL *url.URL
}

// defaultHost is the one meant by a name that gives none.
func defaultHost(environ []string) string {
	if server, err := url.Parse(process.Getenv(environ, "GITHUB_SERVER_URL")); err == nil && server.Host != "" {
		return auth.NormalizeHostname(server.Hostname())
	}
	name, _ := auth.DefaultHost()
	return auth.NormalizeHostname(name)
}

// knownHost returns the name under which the user has set the host up. No other
// host gets a token, as gh's enterprise variable would serve any name at all.
func knownHost(environ []string, name string) (string, bool) {
	name = auth.NormalizeHostname(name)
	known := append(auth.KnownHosts(), dotCom, defaultHost(environ))
	i := slices.IndexFunc(known, func(other string) bool {
		return auth.NormalizeHostname((&url.URL{Host: other}).Hostname()) == (&url.URL{Host: name}).Hostname()
	})
	if i < 0 {
		return name, auth.IsTenancy(name)
	}
	return auth.NormalizeHostname(known[i]), true
}

// TenantOf returns the ghe.com host of the clone in dir, or else gh's default host if that is one. Otherwise it is empty.
func TenantOf(ctx context.Context, environ []string, dir string) string {
	name := defaultHost(environ)
	if clone, err := workspace.OpenClone(ctx, dir, environ); err == nil {
		if repos, err := ReposOf(ctx, environ, clone); err == nil {
			name = repos[0].Host
		}
	}
	if !auth.IsTenancy(name) {
		return ""
	}
	return name
}

func resolveHost(environ []string, name string) (host, error) {
	name, known := knownHost(environ, name)
	if !known {
		return host{}, fmt.Errorf("%s is not a GitHub that gh knows: %s", name,
			fixFor(environ, "run gh auth login --hostname "+name+", or set GH_HOST", "set GH_HOST in the step's env"))
	}
	var server, api string
	if ghDefault, _ := auth.DefaultHost(); name == defaultHost(environ) || name == auth.NormalizeHostname(ghDefault) {
		name, server, api = defaultHost(environ), process.Getenv(environ, "GITHUB_SERVER_URL"), process.Getenv(environ, "GITHUB_API_URL")
	}
	scheme := "https://"
	if name == "github.localhost" {
		scheme = "http://"
	}
	h := host{name: name}
	var err error
	if h.server, err = address("GITHUB_SERVER_URL", cmp.Or(server, scheme+name)); err != nil {
		return h, err
	}
	usual := h.server.Scheme + "://api." + h.server.Host
	if auth.IsEnterprise(name) {
		usual = h.server.String() + "api/v3"
	}
	if h.api, err = address("GITHUB_API_URL", cmp.Or(api, usual)); err != nil {
		return h, err
	}
	h.graphQL = h.api.JoinPath("graphql")
	if strings.HasSuffix(h.api.Path, "/api/v3/") {
		h.graphQL = h.api.JoinPath("../graphql")
	}
	return h, nil
}

// address ends in a slash. Its error leaves out the value, which may hold a password.
func address(variable, value string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimRight(strings.TrimSpace(value), "/") + "/")
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, fmt.Errorf("%s must be an https:// address without a user or password: correct it, or unset it", variable)
	}
	return parsed, nil
}

func (h host) token(environ []string) (string, error) {
	token, _ := auth.TokenForHost(h.name)
	// Where a server is named as Actions names it, the ordinary variables are meant for that server.
	if token == "" && h.name == defaultHost(environ) && process.Getenv(environ, "GITHUB_SERVER_URL") != "" {
		token = cmp.Or(process.Getenv(environ, "GH_TOKEN"), process.Getenv(environ, "GITHUB_TOKEN"))
	}
	if token = strings.TrimSpace(token); token != "" {
		return token, nil
	}
	variable := "GH_TOKEN"
	if auth.IsEnterprise(h.name) {
		variable = "GH_ENTERPRISE_TOKEN"
	}
	return "", fmt.Errorf("there is no token for %s: %s", h.name, fixFor(environ, "run gh auth login --hostname "+h.name+", or set "+variable,
		"add the secret that the input github-token names, or leave that input out to use the job's own token; in a run step, set "+variable))
}

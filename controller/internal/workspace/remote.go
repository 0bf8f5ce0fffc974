package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Remote is a repository that is reached over HTTP.
type Remote struct {
	URL string
	// Header authenticates one fetch or push. It reaches git by environment, never by argument or file.
	Header string
}

// ErrBehind reports a push that was not a fast-forward.
var ErrBehind = errors.New("the remote ref has moved")

// isolated is git without the user's settings, which could run programs or send a request elsewhere.
func (g git) isolated(dir string) git {
	return git{
		path: g.path, dir: dir,
		env: slices.Concat(keepEnv(g.env, "PATH", "TMPDIR", "SYSTEMROOT", "LC_ALL"), factoryIdentity(), []string{
			"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
			"GIT_LITERAL_PATHSPECS=1", "GIT_DEFAULT_REF_FORMAT=files",
		}),
		flags: []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "core.quotePath=false"},
	}
}

// online lets an isolated git reach remote, with only the user's proxy and certificates.
func (g git) online(ctx context.Context, user git, environ []string, remote Remote) git {
	wanted := strings.Fields("proxy proxyauthmethod proxysslcainfo sslcainfo sslcapath sslcert sslkey sslverify sslbackend version postbuffer")
	entries, _ := user.fields(ctx, "config", "-z", "--get-urlmatch", "http", remote.URL) // It fails when there are none.
	entries = slices.DeleteFunc(entries, func(entry string) bool {
		key, _, _ := strings.Cut(entry, "\n")
		return !slices.Contains(wanted, strings.TrimPrefix(key, "http."))
	})
	// git sends its extra headers to wherever a redirect leads.
	entries = append(entries, "http.followRedirects\nfalse", "http."+remote.URL+".extraHeader\n"+remote.Header,
		"http.lowSpeedLimit\n1", "http.lowSpeedTime\n120", "gc.auto\n0", "maintenance.auto\nfalse")
	env := keepEnv(environ, strings.Fields(`HOME http_proxy https_proxy all_proxy no_proxy HTTPS_PROXY ALL_PROXY NO_PROXY
		SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO GIT_SSL_CAPATH`)...)
	// gh honours this spelling, and curl does not.
	for _, entry := range keepEnv(environ, "HTTP_PROXY") {
		env = slices.Insert(env, 0, "http_proxy"+strings.TrimPrefix(entry, "HTTP_PROXY"))
	}
	for i, entry := range entries {
		key, value, _ := strings.Cut(entry, "\n")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value))
	}
	g.tethered = true
	return g.with(env...).with(fmt.Sprint("GIT_CONFIG_COUNT=", len(entries)), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https")
}

// NamedRemote is one of a clone's remotes.
type NamedRemote struct {
	Name string
	// URLs are the address as it is configured, and as url.insteadOf rewrites it.
	URLs []string
	// Resolved is what gh repo set-default stored: "base", OWNER/REPO, or nothing.
	Resolved string
}

// Remotes lists the clone's remotes by name.
func (c *Clone) Remotes(ctx context.Context) ([]NamedRemote, error) {
	names, err := c.git.text(ctx, "remote")
	var remotes []NamedRemote
	for name := range strings.FieldsSeq(names) {
		// Each of these fails for a key that is not set.
		written, _ := c.git.text(ctx, "config", "--get", "remote."+name+".url")
		rewritten, _ := c.git.text(ctx, "remote", "get-url", "--", name)
		resolved, _ := c.git.text(ctx, "config", "--get", "remote."+name+".gh-resolved")
		remotes = append(remotes, NamedRemote{name, []string{written, rewritten}, resolved})
	}
	return remotes, err
}

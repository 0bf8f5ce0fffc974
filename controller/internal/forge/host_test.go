package forge

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// environment is the process's too, as go-gh reads that.
func environment(t *testing.T, pairs string) []string {
	t.Helper()
	for _, name := range strings.Fields("GH_HOST GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GITHUB_SERVER_URL GITHUB_API_URL GITHUB_ACTIONS") {
		t.Setenv(name, "")
	}
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	t.Setenv("GH_PATH", "false")
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	return os.Environ()
}

func TestEachKindOfHostHasItsAddressesAndItsToken(t *testing.T) {
	const tokens = " GH_TOKEN=cloud GH_ENTERPRISE_TOKEN=server"
	for _, test := range []struct{ env, name, want string }{
		{tokens, "GitHub.com", "https://github.com/ https://api.github.com/ https://api.github.com/graphql cloud"},
		{tokens, "ssh.github.com", "https://github.com/ https://api.github.com/ https://api.github.com/graphql cloud"},
		{tokens, "acme.ghe.com", "https://acme.ghe.com/ https://api.acme.ghe.com/ https://api.acme.ghe.com/graphql cloud"},
		{"GH_HOST=git.example" + tokens, "git.example", "https://git.example/ https://git.example/api/v3/ https://git.example/api/graphql server"},
		{"GH_HOST=git.example" + tokens, "github.com", "https://github.com/ https://api.github.com/ https://api.github.com/graphql cloud"},
		{"GH_HOST=git.example:8443" + tokens, "git.example", "https://git.example:8443/ https://git.example:8443/api/v3/ https://git.example:8443/api/graphql server"},
		{"GH_HOST=github.localhost" + tokens, "github.localhost", "http://github.localhost/ http://api.github.localhost/ http://api.github.localhost/graphql cloud"},
		{
			"GITHUB_SERVER_URL=https://git.example GITHUB_API_URL=https://git.example/api/v3 GITHUB_TOKEN=job", "git.example",
			"https://git.example/ https://git.example/api/v3/ https://git.example/api/graphql job",
		},
		{"GH_HOST=git.example GH_TOKEN=cloud", "git.example", "there is no token for git.example"},
		{"GITHUB_ACTIONS=true", "other.example", "other.example is not a GitHub that gh knows: set GH_HOST in the step's env"},
		{tokens, "other.example", "other.example is not a GitHub that gh knows"},
		{"GITHUB_API_URL=https://me:made-up@git.example" + tokens, "github.com", "GITHUB_API_URL must be an https:// address without"},
	} {
		client, err := Connect(environment(t, test.env), test.name, time.Second)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(client.host.server, " ", client.host.api, " ", client.host.graphQL, " ", client.token)
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%s with %s:\n got %s\nwant %s", test.name, test.env, got, test.want)
		}
	}
}

func TestRemoteAddresses(t *testing.T) {
	environ := environment(t, "")
	for _, address := range []string{
		"https://github.com/acme/widgets", "https://me:made-up@github.com/acme/widgets.git/", "git@github.com:acme/widgets.git",
		"org-1@github.com:/acme/widgets", "ssh://git@ssh.github.com:443/acme/widgets.git", "git+ssh://github.com/acme/widgets",
	} {
		if repo, err := repoAt(t.Context(), environ, []string{"/a/path", address}); err != nil || repo != (Repo{"github.com", "acme", "widgets"}) {
			t.Errorf("%s gives %v, %v", address, repo, err)
		}
	}
}

func TestReferences(t *testing.T) {
	environ := environment(t, "")
	for text, want := range map[string]string{
		"#12\r\n": "// 12", "a/b.js#3": "github.com/a/b.js 3", "acme.ghe.com/a/b#3": "acme.ghe.com/a/b 3",
		"https://www.github.com/a/b/pull/4/files?w=1": "github.com/a/b 4", "github.com/a/b/issues/5/": "github.com/a/b 5",
		"0": "", "-1": "", "a#1": "", "a/..#1": "", "12345678901": "", "https://github.com/a/b": "",
	} {
		ref, err := ParseReference(environ, text)
		if got := fmt.Sprint(ref.Repo.Qualified(), " ", ref.Number); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q gives %s, %v", text, got, err)
		}
	}
}

func TestWaitsFollowGitHubsOrder(t *testing.T) {
	const date, tenSecondsOn = "Thu, 01 Jan 1970 00:01:00 GMT", "70"
	for want, header := range map[time.Duration]http.Header{
		3 * time.Second:  {"Retry-After": {"3"}, "X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {tenSecondsOn}, "Date": {date}},
		10 * time.Second: {"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {tenSecondsOn}, "Date": {date}},
		time.Minute:      {"X-Ratelimit-Remaining": {"40"}, "X-Ratelimit-Reset": {tenSecondsOn}, "Date": {date}},
	} {
		if got := limitOf(header).wait(0); got != want {
			t.Errorf("%v gives %s, want %s", header, got, want)
		}
	}
}

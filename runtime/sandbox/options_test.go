//go:build linux || darwin

package sandbox

import (
	"strings"
	"testing"
)

func TestBadOptionsNameTheCauseAndTheFix(t *testing.T) {
	for want, spoil := range map[string]func(*fixture){
		"use auto, bubblewrap":               func(f *fixture) { f.Mode = "docker" },
		"env_passthrough: GH_TOKEN is never": func(f *fixture) { f.Passthrough = []string{"GH_TOKEN"} },
		"install_env: github_token is never": func(f *fixture) { f.InstallEnv = []string{"github_token"} },
		"give the name alone":                func(f *fixture) { f.InstallEnv = []string{"TOKEN=" + secret} },
		`sandbox.services: "db:5432"`:        func(f *fixture) { f.Services = []string{"db:5432"} },
		"not an absolute path":               func(f *fixture) { f.ReadPaths = []string{"fixtures"} },
		"correct the entry":                  func(f *fixture) { f.InstallFiles = []string{"~/.npmrc"} },
		"name each file":                     func(f *fixture) { f.InstallFiles = []string{"~"} },
		"name the folders":                   func(f *fixture) { f.ReadPaths = []string{"/"} },
		"use sandbox.copy":                   func(f *fixture) { f.ReadPaths = []string{f.write(f.home+"/checkout/.env", "")} },
		"cannot protect":                     func(f *fixture) { f.Scratch = f.Cache + "/scratch" },
		"is not a folder":                    func(f *fixture) { f.Workspace += "/missing" },
		"install bash":                       func(f *fixture) { f.setenv("PATH=" + f.Workspace) },
	} {
		f := newFixture(t, ModeNone)
		spoil(f)
		if _, err := New(t.Context(), f.Options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAutoPrefersBubblewrapThenLandlock(t *testing.T) {
	requireMode(t, ModeBubblewrap)
	requireMode(t, ModeLandlock)
	f := newFixture(t, ModeAuto)
	if mode := f.open().Mode(); mode != ModeBubblewrap {
		t.Errorf("auto chose %s", mode)
	}
	f.write(f.home+"/bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
	f.setenv("PATH=" + f.home + "/bin:" + systemSearchPath)
	if mode := f.open().Mode(); mode != ModeLandlock {
		t.Errorf("with a broken bwrap, auto chose %s", mode)
	}
	f.Mode = ModeBubblewrap
	_, err := New(t.Context(), f.Options)
	if err == nil || !strings.Contains(err.Error(), "uid map") || !strings.Contains(err.Error(), "allow user namespaces") {
		t.Errorf("got %v, want bwrap's message and the fix", err)
	}
}

func TestEnvironmentIsAnAllowlist(t *testing.T) {
	f := newFixture(t, ModeNone)
	f.Passthrough = []string{"DATABASE_URL", "UNSET"}
	f.setenv("GH_TOKEN="+secret, "BASH_ENV="+secret, "TZ=Asia/Tokyo", "DATABASE_URL=db", "GOFLAGS=-tags=a",
		"https_proxy=http://me:"+secret+"@proxy.test:3128", "GOENV="+f.write(f.home+"/goenv", "GOPRIVATE=corp.test\r\nOTHER="+secret))
	s := f.open()
	s.findsNoSecret("env")
	s.install().findsNoSecret("env")
	s.prints(`echo "$TZ $DATABASE_URL $CI $(printenv TERM || echo none) ${UNSET-unset} ${https_proxy-offline} $GOFLAGS"`, "Asia/Tokyo db true none unset offline -tags=a -modcacherw")
	s.prints(`echo "$PATH" | cut -d: -f1,2`, f.Workspace+"/node_modules/.bin:"+f.Workspace+"/.venv/bin")
	s.install().prints(`echo "$https_proxy $GOPRIVATE"`, "http://proxy.test:3128 corp.test")
	if output := s.install().fails("false"); !strings.Contains(output, "add https_proxy to sandbox.install_env") {
		t.Errorf("a failed install did not mention the credential: %q", output)
	}

	f.InstallEnv, f.Network = []string{"https_proxy"}, true
	s = f.open()
	s.install().prints(`echo "$https_proxy"`, "http://me:"+secret+"@proxy.test:3128")
	s.findsNoSecret("env")
}

func TestWithoutCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"https://a:b@one.test,https://c@two.test|direct": "https://one.test,https://two.test|direct",
		"me:p@ss@proxy.test:80":                          "proxy.test:80",
		"https://npm.test/@scope/":                       "https://npm.test/@scope/",
		"https://one.test,https://a:b@two.test":          "https://one.test,https://two.test",
	} {
		if got := withoutCredentials(address); got != want {
			t.Errorf("withoutCredentials(%q) = %q, want %q", address, got, want)
		}
	}
}

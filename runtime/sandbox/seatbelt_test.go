//go:build linux || darwin

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// asOnMac prepares commands as for sandbox-exec, on any system. It cannot run them.
func (f *fixture) asOnMac() *Sandbox {
	f.Mode, f.weaken = ModeNone, func(m *method) { m.Mode = ModeSeatbelt }
	s := f.open()
	check(f.t, s.Reset())
	return s.Sandbox
}

// profile is a macOS profile without its comments, and its parameters.
type profile struct {
	text  string
	paths map[string]string
}

func (s *Sandbox) profile(c Command) profile {
	j, _ := s.newJob(c, s.private)
	args := seatbeltArgs(*j, s.executable)
	p := profile{regexp.MustCompile(`(?m)^;.*\n`).ReplaceAllString(args[len(args)-3], ""), map[string]string{}}
	for _, arg := range args[:len(args)-3] {
		if name, path, found := strings.Cut(arg, "="); found {
			p.paths[name] = path
		}
	}
	return p
}

// decides returns "allow", "deny" or "absent", from the last rule that has the operation and matches the path.
func (p profile) decides(operation, path string) string {
	filters := regexp.MustCompile(`\((literal|subpath|regex) (\(param )?#?"([^"]*)"`)
	verdict := "no rule"
	for rule := range strings.SplitSeq(p.text, "\n(") {
		words := strings.Fields(strings.ReplaceAll(rule, ")", " "))
		if !slices.Contains(words, operation) {
			continue
		}
		found := filters.FindAllStringSubmatch(rule, -1)
		if len(found) > 0 && !slices.ContainsFunc(found, func(filter []string) bool {
			kind, value := filter[1], filter[3]
			if filter[2] != "" {
				value = p.paths[value]
			}
			return value == path || kind == "subpath" && beneath(path, value) || kind == "regex" && regexp.MustCompile(value).MatchString(path)
		}) {
			continue
		}
		if verdict = words[0]; strings.Contains(rule, "(with errno ENOENT)") {
			verdict = "absent"
		}
	}
	return verdict
}

func TestSeatbeltProfileFollowsThePolicy(t *testing.T) {
	f := newFixture(t, ModeNone)
	f.Workspace += `/a"b)`
	f.write(f.Workspace+"/.git", "gitdir: elsewhere")
	f.write(f.home+"/tools/private/key", secret)
	f.write(f.home+"/.npmrc", npmToken)
	f.write(f.home+"/Library/Keychains/login.keychain-db", secret)
	check(t, os.Symlink("the user/tools", f.root+"/link"))
	f.ReadPaths, f.Hidden = []string{f.root + "/link", "~/Library"}, append(f.Hidden, f.home+"/tools/private")
	s := f.asOnMac()
	const absent, inSight, readOnly = "absent absent absent", "allow allow deny", "allow allow allow"
	for _, install := range []bool{false, true} {
		p := s.profile(Command{Install: install})
		for path, want := range map[string]string{
			f.Workspace + "/new": readOnly + " and write", f.Workspace + "/.git": readOnly, f.home + "/tools/a": readOnly, "/": readOnly,
			f.home: inSight, f.home + "/data/run": inSight, f.root + "/link": inSight,
			f.home + "/.npmrc": absent, f.root + "/.yarnrc": absent, "/.yarnrc": absent, f.home + "/data/other": absent,
			f.home + "/tools/private": absent, f.home + "/Library/Keychains/login.keychain-db": absent,
			"/private/var/folders/ab/cd/T": "allow allow absent", "/private/var/folders/ab/cd/T/xcrun_db": absent,
		} {
			got := p.decides("file-test-existence", path) + " " + p.decides("file-read-metadata", path) + " " + p.decides("file-read-data", path)
			if p.decides("file-write*", path) == "allow" {
				got += " and write"
			}
			if got != want {
				t.Errorf("to find, stat and read %s gives %q, want %q", path, got, want)
			}
		}
		if !strings.HasPrefix(p.text, "(version 1)\n(deny default)") || strings.Contains(p.text, f.root) || strings.Count(p.text, "(") != strings.Count(p.text, ")") {
			t.Errorf("the profile for install=%t is malformed:\n%s", install, p.text)
		}
	}
}

func TestSeatbeltOpensTLSServicesOnlyWithTheNetwork(t *testing.T) {
	s := newFixture(t, ModeNone).asOnMac()
	for _, install := range []bool{false, true} {
		for _, rule := range []string{`(remote ip "*:*")`, `(global-name "com.apple.SecurityServer")`, `(global-name "com.apple.trustd.agent")`} {
			if strings.Contains(s.profile(Command{Install: install}).text, rule) != install {
				t.Errorf("with install=%t, %s is wrongly there or missing", install, rule)
			}
		}
	}
}

// variable returns what a command would find in its environment.
func (s *Sandbox) variable(c Command, name string) string {
	j, _ := s.newJob(c, s.private)
	return newHost(j.Environ).variables[name]
}

func TestSeatbeltKeepsJavaOnIPv4WhileOffline(t *testing.T) {
	const flag = "-Djava.net.preferIPv4Stack=true"
	f := newFixture(t, ModeNone)
	if options := f.open().variable(Command{}, "JAVA_TOOL_OPTIONS"); strings.Contains(options, flag) {
		t.Errorf("another mode has %s", options)
	}
	s := f.asOnMac()
	for _, install := range []bool{false, true} {
		if options := s.variable(Command{Install: install}, "JAVA_TOOL_OPTIONS"); strings.Contains(options, flag) == install {
			t.Errorf("install=%t has %s", install, options)
		}
	}
	f.Passthrough = []string{"JAVA_TOOL_OPTIONS"}
	f.setenv("JAVA_TOOL_OPTIONS=-Xmx1g")
	if options := f.asOnMac().variable(Command{}, "JAVA_TOOL_OPTIONS"); options != flag+" -Xmx1g" {
		t.Errorf("the user's own options became %s", options)
	}
}

// The paths last, because the environment is part of a cached baseline's key.
func TestSeatbeltMovesXcodesCachesToLastingWritablePaths(t *testing.T) {
	s := newFixture(t, ModeNone).asOnMac()
	for _, name := range []string{"xcrun_db", "CLANG_MODULE_CACHE_PATH"} {
		path := s.variable(Command{}, name)
		check(t, s.Reset())
		if s.profile(Command{}).decides("file-write*", path) != "allow" || s.variable(Command{}, name) != path {
			t.Errorf("%s is %q", name, path)
		}
	}
}

func TestSeatbeltGivesMktempATemplate(t *testing.T) {
	f := newFixture(t, ModeNone)
	f.setenv("PATH=/usr/bin:/bin")
	s := f.asOnMac()
	shim := findProgram("mktemp", filepath.SplitList(s.variable(Command{}, "PATH")))
	if !beneath(shim, s.private.home) {
		t.Fatalf("commands find %s", shim)
	}
	text, err := os.ReadFile(shim)
	check(t, err)
	echo := f.write(f.root+"/echo", "#!/bin/sh\nprintf '[%s]' \"$@\"")
	script := strings.Replace(string(text), "/usr/bin/mktemp", quote(echo), 1)
	for args, want := range map[string]string{
		"":                "[/my temp/tmp.XXXXXXXXXX]",
		"-d":              "[-d][/my temp/tmp.XXXXXXXXXX]",
		"--directory -q":  "[--directory][-q][/my temp/tmp.XXXXXXXXXX]",
		"-dt 'a b'":       "[-d][/my temp/a b.XXXXXXXXXX]",
		"-tname -u b.XXX": "[-u][/my temp/name.XXXXXXXXXX][b.XXX]",
		"-t ''":           "[/my temp/.XXXXXXXXXX]",
		// These name a folder, or are wrong.
		"-d here.XXXX": "[-d][here.XXXX]", "-p /else -t a": "[-p][/else][-t][a]", "--tmpdir": "[--tmpdir]", "-t": "[-t]", "-x": "[-x]",
	} {
		// On macOS, sh is bash unless the user has chosen otherwise.
		for _, shell := range []string{"/bin/sh", "/bin/bash"} {
			mktemp := exec.Command(shell, "-c", "set -- "+args+"\n"+script)
			mktemp.Env = []string{"TMPDIR=/my temp/"}
			if got, err := mktemp.CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("in %s, mktemp %s became %s, %v; want %s", shell, args, got, err, want)
			}
		}
	}

	own := f.write(f.home+"/bin/mktemp", "#!/bin/sh")
	f.setenv("PATH=" + f.home + "/bin:/usr/bin:/bin")
	if found := findProgram("mktemp", filepath.SplitList(f.asOnMac().variable(Command{}, "PATH"))); found != own {
		t.Errorf("%s came before the user's own mktemp", found)
	}
}

// gh keeps its token in a keychain, and TLS needs the service that also serves those.
func TestSeatbeltKeepsAnUnlockedKeychainFromInstall(t *testing.T) {
	if runtime.GOOS != "darwin" {
		t.Skip("keychains exist only on macOS")
	}
	f := newFixture(t, ModeSeatbelt)
	keychain := f.home + "/Library/Keychains/made-up.keychain-db"
	check(t, os.MkdirAll(filepath.Dir(keychain), 0o700))
	outside := func(script string) string {
		command := exec.Command("/bin/sh", "-ec", script)
		command.Env = f.Environ
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", script, err, output)
		}
		return string(output)
	}
	outside("security create-keychain -p made-up " + quote(keychain))
	defer outside("security delete-keychain " + quote(keychain))
	read := "security find-generic-password -w -s made-up " + quote(keychain)
	if got := outside("security add-generic-password -a me -s made-up -w " + secret + " " + quote(keychain) + "; " + read); !strings.Contains(got, secret) {
		t.Fatalf("outside the sandbox, the keychain gave %q", got)
	}
	s := f.open()
	s.findsNoSecret(read)
	s.install().findsNoSecret(read)
}

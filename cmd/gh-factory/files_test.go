package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/testscript"
)

func repo(ts *testscript.TestScript, args []string) {
	ts.Check(os.MkdirAll(ts.MkAbs(args[0]), 0o777))
	ts.Check(ts.Chdir(args[0]))
	ts.Check(ts.Exec("git", "init", "--quiet"))
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--allow-empty", "--message", "Add the files"))
}

func capture(ts *testscript.TestScript, args []string) {
	value := strings.TrimSpace(ts.ReadFile("stdout"))
	if value == "" {
		ts.Fatalf("the last command printed nothing")
	}
	ts.Setenv(args[0], value)
}

func expand(ts *testscript.TestScript, args []string) {
	for _, name := range args {
		text := regexp.MustCompile(`\{\{\w+\}\}`).ReplaceAllStringFunc(ts.ReadFile(name), func(mark string) string {
			value := ts.Getenv(strings.Trim(mark, "{}"))
			if value == "" {
				ts.Fatalf("%s: %s is not set", name, mark)
			}
			return value
		})
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(text), 0o666))
	}
}

func freePort(ts *testscript.TestScript, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	defer listener.Close()
	ts.Setenv(args[0], strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
}

func await(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	eventually(ts, patience, func() string {
		paths, err := filepath.Glob(ts.MkAbs(args[1]))
		ts.Check(err)
		for _, path := range paths {
			if data, err := os.ReadFile(path); err == nil && pattern.Match(data) {
				return ""
			}
		}
		return fmt.Sprintf("no match in %q", paths)
	})
}

func nowhere(ts *testscript.TestScript, args []string) {
	text := args[0]
	for _, root := range args[1:] {
		files := 0
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			files++
			data, err := os.ReadFile(path)
			if bytes.Contains(data, []byte(text)) || strings.Contains(path, text) {
				return fmt.Errorf("%q is in %s", text, path)
			}
			return err
		}))
		if files == 0 {
			ts.Fatalf("%s holds no file to search", root)
		}
	}
}

// useHostGo lets a script build this module without a download or a cold cache.
func useHostGo(ts *testscript.TestScript, _ []string) {
	output, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED").Output()
	ts.Check(err)
	for name, value := range decodeJSON[map[string]string](ts, string(output)) {
		ts.Setenv(name, value)
	}
}

// warmGoCache saves the current repository's first run from compiling the standard library.
func warmGoCache(ts *testscript.TestScript, _ []string) {
	// A rehearsal without commands, in a data folder of its own, shows what the cache is called.
	probe := worldOf(ts).t.TempDir()
	config := filepath.Join(probe, "config.yaml")
	ts.Check(appendFile(config, "repository: {commands: {install: [], setup: [], build: [], verify: []}}\n"))
	ts.Check(ts.Exec("gh-factory", "run", "--runtime", "fake", "--title", "Probe", "--description", "Name the cache.", "--config", config, "--data-dir", probe))
	caches, err := os.ReadDir(filepath.Join(probe, "cache", "repositories"))
	if err != nil || len(caches) != 1 {
		ts.Fatalf("want one cache, found %v: %v", caches, err)
	}
	ts.Check(os.CopyFS(filepath.Join(ts.Getenv("DATA"), "cache", caches[0].Name(), "go-build"), os.DirFS(sharedGoCache(ts))))
}

// sharedGoCache returns a build cache that holds package testing. It is kept between test runs.
func sharedGoCache(ts *testscript.TestScript) string {
	cache := filepath.Join(ts.Getenv("ROOT"), ".tools", "go-build-"+runtime.Version())
	ts.Check(os.MkdirAll(filepath.Dir(cache), 0o777))
	lock := flock.New(cache + ".lock")
	ts.Check(lock.Lock())
	defer lock.Close()
	if _, err := os.Stat(cache); err == nil {
		return cache
	}
	module := worldOf(ts).t.TempDir()
	ts.Check(appendFile(module+"/go.mod", "module seed\n\ngo 1.21\n"))
	ts.Check(appendFile(module+"/seed_test.go", "package seed\n\nimport \"testing\"\n\nfunc TestSeed(*testing.T) {}\n"))
	for _, verb := range []string{"test", "vet"} {
		cmd := exec.Command("go", verb, ".")
		cmd.Dir, cmd.Env = module, append(os.Environ(), "GOCACHE="+cache+".new", "GOFLAGS=", "GOENV=off")
		if output, err := cmd.CombinedOutput(); err != nil {
			ts.Fatalf("go %s: %v\n%s", verb, err, output)
		}
	}
	ts.Check(os.Rename(cache+".new", cache))
	return cache
}

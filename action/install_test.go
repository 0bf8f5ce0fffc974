package action

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gh-factory/runtime/copilot"
	"gh-factory/runtime/testenv"
)

func install(t *testing.T, what string, env ...string) (tools, log string, err error) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the action runs on Linux only")
	}
	temp := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "bash", "install.sh", what)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "RUNNER_OS=Linux", "RUNNER_ARCH=ARM64", "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=/dev/stdout"}, env...)
	output, err := cmd.CombinedOutput()
	return filepath.Join(temp, "gh-factory-tools"), string(output), err
}

func TestOnlyAReleaseWithTheRightChecksumIsInstalled(t *testing.T) {
	testenv.Program(t, "curl", "install curl")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ref, file, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/acme/gh-factory/releases/download/"), "/")
		switch {
		case ref == "v4.0.0":
			w.WriteHeader(http.StatusNotFound)
		case file == "checksums.txt" && ref == "v3.0.0":
			fmt.Fprintf(w, "%x  gh-factory-linux-amd64\n", sha256.Sum256([]byte(ref)))
		case file == "checksums.txt":
			fmt.Fprintf(w, "%x  gh-factory-linux-arm64\n", sha256.Sum256([]byte("v1.0.0")))
		default:
			fmt.Fprint(w, ref)
		}
	}))
	defer server.Close()
	for ref, want := range map[string]string{"v1.0.0": "installed", "v2.0.0": "refused", "v3.0.0": "refused", "v4.0.0": "left to build", "main": "left to build"} {
		tools, log, err := install(t, "binary", "GITHUB_SERVER_URL="+server.URL, "ACTION_REPOSITORY=acme/gh-factory", "ACTION_REF="+ref)
		_, missing := os.Stat(filepath.Join(tools, "gh-factory"))
		got := map[[2]bool]string{{true, true}: "installed", {true, false}: "left to build", {false, false}: "refused"}[[2]bool{err == nil, missing == nil}]
		if got != want || strings.Contains(log, "does not match the checksum") != (want == "refused") {
			t.Errorf("%s is %s, want %s:\n%s", ref, got, want, log)
		}
	}
}

func TestNpmIsAskedForThePinnedCopilotCLI(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\necho npm \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	tools, log, err := install(t, "copilot", "PATH="+bin+":"+os.Getenv("PATH"))
	if want := "@github/copilot@" + copilot.PinnedVersion + "\npath=" + tools + "/copilot/node_modules/.bin/copilot\n"; err != nil || !strings.HasSuffix(log, want) {
		t.Errorf("%v:\n%s", err, log)
	}
}

func TestTheSourceIsNotBuiltWithARepositorysOldGo(t *testing.T) {
	var path []string
	for _, version := range []string{"1.20.14", "1.24.1"} {
		bin := t.TempDir()
		if err := os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho go version go"+version+" \"$@\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		path = append(path, bin)
	}
	_, log, err := install(t, "source", "PATH="+strings.Join(append(path, os.Getenv("PATH")), ":"))
	if err != nil || !strings.HasPrefix(log, "go version go1.24.1 -C ") {
		t.Errorf("%v:\n%s", err, log)
	}
}

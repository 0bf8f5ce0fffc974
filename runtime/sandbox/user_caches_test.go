//go:build linux || darwin

package sandbox

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gh-factory/runtime/testenv"
)

// publish puts a module where GOPROXY=file:// finds it.
func (f *fixture) publish(module, source string) {
	var archive bytes.Buffer
	packed := zip.NewWriter(&archive)
	for name, text := range map[string]string{"go.mod": "module " + module + "\n", "p.go": source} {
		file, err := packed.Create(module + "@v1.0.0/" + name)
		check(f.t, err)
		fmt.Fprint(file, text)
	}
	check(f.t, packed.Close())
	for ending, text := range map[string]string{".zip": archive.String(), ".mod": "module " + module + "\n", ".info": `{"Version":"v1.0.0"}`} {
		f.write(f.root+"/proxy/"+module+"/@v/v1.0.0"+ending, text)
	}
}

func TestGoStartsFromWhatTheUserHasBuilt(t *testing.T) {
	goProgram := testenv.Program(t, "go", "install Go")
	eachMethod(t, func(t *testing.T, f *fixture) {
		f.publish("example.test/used", "package used\n\nfunc Value() int { return 1 }\n")
		f.publish("example.test/private", "package private\n\nconst Value = \""+secret+"\"\n")
		f.setenv("PATH="+filepath.Dir(goProgram)+":"+systemSearchPath, "GOFLAGS=-modcacherw", "GOTOOLCHAIN=local", "GONOSUMDB=*")
		for dir, module := range map[string]string{f.home + "/checkout": "used", f.home + "/other": "private"} {
			f.write(dir+"/go.mod", "module own\n\ngo 1.24\n\nrequire example.test/"+module+" v1.0.0\n")
			f.write(dir+"/own.go", fmt.Sprintf("package own\n\nimport \"example.test/%s\"\n\nvar V = %[1]s.Value\n", module))
			build := exec.CommandContext(t.Context(), goProgram, "build", "-mod=mod", ".")
			build.Dir, build.Env = dir, append([]string{"GOPROXY=file://" + f.root + "/proxy"}, f.Environ...)
			if output, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
		}
		check(t, os.CopyFS(f.Workspace, os.DirFS(f.home+"/checkout")))
		sums, err := os.ReadFile(f.Workspace + "/go.sum")
		check(t, err)
		// It knows the other module's name, but not its checksum.
		guess := strings.ReplaceAll(string(sums), "/used", "/private")

		f.UserCaches = true
		s := f.open()
		if copied, err := s.Seed("go.sum", func() ([]byte, error) { return append(sums, guess...), nil }); copied != 2 || err != nil {
			t.Errorf("copied %d entries, want the module's go.mod and its archive: %v", copied, err)
		}
		want := "own"
		if !s.method.OwnRoot {
			want = "example.test/used\nown" // Its modules lie elsewhere than the user's, which go takes for other code.
		}
		s.on(s.Layer("checks", nil)).prints("go build -v .", want)
		s.prints("go build -v .", want)
		s.prints("go build -v . && GOCACHEPROG= go build -v .", "")
		s.findsNoSecret(`grep -ras ` + secret + ` ` + quote(f.home) + ` "$GOMODCACHE/" "$GOCACHE"`)
		s.prints(`ls "$GOMODCACHE/cache/download/example.test"`, "used")

		f.UserCaches = false
		f.open().prints(`echo "$GOCACHEPROG"`, "")
	})
}

func TestOnlyWhatALockFilePinsIsSeeded(t *testing.T) {
	f := newFixture(t, ModeNone)
	f.UserCaches = true
	tarball, other := sha512.Sum512([]byte("tarball")), sha512.Sum512([]byte(secret))
	inNpm := func(sum [64]byte) string {
		return fmt.Sprintf("npm/_cacache/content-v2/sha512/%x/%x/%x", sum[:1], sum[1:2], sum[2:])
	}
	const crates = "cargo/registry/cache/registry-1/"
	files := map[string]string{inNpm(tarball): "tarball", inNpm(other): secret, crates + "used-1.0.0.crate": "crate", crates + "private-1.0.0.crate": secret}
	for file, content := range files {
		f.write(f.home+"/."+file, content)
	}
	f.write(f.home+"/.cargo/credentials-1.crate", secret)
	const crate = "[[package]]\r\nname = %q\r\nversion = %q\r\nchecksum = \"%x\"\r\n"
	sum := sha256.Sum256([]byte("crate"))
	s := f.open()
	for name, lock := range map[string]string{
		"web/package-lock.json": `{"packages": {"node_modules/used": {"integrity": "sha512-` + base64.StdEncoding.EncodeToString(tarball[:]) + `"}}}`,
		"Cargo.lock":            fmt.Sprintf(crate+crate+crate, "used", "1.0.0", sum, "private", "1.0.0", sum, "../../../credentials", "1", sha256.Sum256([]byte(secret))),
	} {
		for _, want := range []int{1, 0} {
			if copied, err := s.Seed(name, func() ([]byte, error) { return []byte(lock), nil }); copied != want || err != nil {
				t.Errorf("%s: copied %d, want %d: %v", name, copied, want, err)
			}
		}
	}
	for file, content := range files {
		if copied, _ := os.ReadFile(filepath.Join(f.Cache, file)); (string(copied) == content) == (content == secret) {
			t.Errorf("the cache has %q at %s", copied, file)
		}
	}
}

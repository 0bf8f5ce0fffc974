//go:build linux || darwin

package sandbox

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"gh-factory/runtime/testenv"
)

func TestRealToolchainsRunTheirTests(t *testing.T) {
	t.Parallel()
	const pythonTest = "import multiprocessing\ndef test_lock(tmp_path):\n    multiprocessing.Lock()\n    (tmp_path / 'a').touch()\n"
	pytest := "pytest-3"
	if runtime.GOOS == "darwin" {
		pytest = "pytest"
	}
	for _, project := range []struct {
		program, hint, script string
		files                 map[string]string
	}{
		{"go", "install Go", "go test -count=1 -vet=off ./...", map[string]string{
			"go.mod": "module m\n\ngo 1.21\n",
			"m_test.go": `package m
import ("net/http"; "net/http/httptest"; "testing")
func TestListen(t *testing.T) {
	if _, err := http.Get(httptest.NewServer(http.NotFoundHandler()).URL); err != nil { t.Fatal(err) }
}`}},
		{"npm", "apt-get install npm", "npm test", map[string]string{
			"package.json": `{"scripts": {"test": "node --test"}}`,
			"a.test.js":    `require("node:test")("spawns", () => { require("node:child_process").execSync("true") })`}},
		{pytest, "apt-get install python3-pytest", pytest + " -q", map[string]string{"test_a.py": pythonTest}},
		{"python3", "apt-get install python3-venv", `python3 -m venv --without-pip .venv && hash -r && python3 -c 'import ssl, sys; assert sys.prefix.endswith(".venv")'`, nil},
		{"cargo", "apt-get install cargo", "cargo test --offline --lib", map[string]string{
			"Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\n", "src/lib.rs": "#[test] fn adds() { assert_eq!(1 + 1, 2) }"}},
		{"javac", "apt-get install default-jdk-headless", "java Loopback.java", map[string]string{"Loopback.java": `import java.net.*;
class Loopback {
	public static void main(String[] args) throws Exception {
		var server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"));
		new Socket("127.0.0.1", server.getLocalPort());
		server.accept();
	}
}`}},
	} {
		t.Run(project.program, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, project.program, project.hint)
			eachMode(t, func(_ *testing.T, f *fixture) {
				f.Environ = os.Environ()
				if project.program == "go" {
					f.borrowGoBuildCache()
				}
				for name, content := range project.files {
					f.write(filepath.Join(f.Workspace, name), content)
				}
				f.open().succeeds(project.script)
			})
		})
	}
}

// On macOS these start through xcrun, which complains when it cannot write its cache.
func TestRealSystemToolsRunQuietly(t *testing.T) {
	for _, program := range []string{"git", "make", "cc"} {
		testenv.Program(t, "/usr/bin/"+program, "apt-get install git make gcc")
	}
	eachMode(t, func(_ *testing.T, f *fixture) {
		f.write(f.Workspace+"/main.c", "#include <stdio.h>\nint main(void) { puts(\"built\"); }\n")
		f.open().prints("/usr/bin/git --version >/dev/null && /usr/bin/make -s CC=/usr/bin/cc main && ./main", "built")
	})
}

func TestTheSelectedXcodeIsReadableAsAWhole(t *testing.T) {
	eachMode(t, func(_ *testing.T, f *fixture) {
		contents := f.home + "/Applications/Xcode-beta.app/Contents"
		f.write(contents+"/Developer/usr/bin/git", "")
		f.setenv("DEVELOPER_DIR=" + contents + "/Developer")
		info, other := f.write(contents+"/Info.plist", "plain"), f.write(f.home+"/Applications/Other.app/key", secret)
		s := f.open()
		s.prints("cat "+quote(info), "plain")
		s.findsNoSecret("cat " + quote(other))
	})
}

// borrowGoBuildCache saves the test a build of the standard library.
func (f *fixture) borrowGoBuildCache() {
	folder, err := exec.Command("go", "env", "GOCACHE").Output()
	check(f.t, err)
	f.Cache, f.Passthrough = strings.TrimSpace(string(folder)), []string{"GOCACHE"}
	f.setenv("GOCACHE=" + f.Cache)
}

func TestRealDatabaseOnLoopback(t *testing.T) {
	program := testenv.Program(t, "redis-server", "apt-get install redis-server")
	port := freeFixedPort(t)
	server := exec.CommandContext(t.Context(), program, "--bind", "127.0.0.1", "--port", port, "--save", "")
	server.Dir = t.TempDir()
	log, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	for lines := bufio.NewScanner(log); !strings.Contains(lines.Text(), "Ready to accept"); {
		if !lines.Scan() {
			t.Fatal("redis-server ended before it was ready")
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	eachLinuxMode(t, func(_ *testing.T, f *fixture) {
		client := "redis-cli -h localhost -p " + port
		f.setenv("PATH=" + filepath.Dir(program) + ":" + systemSearchPath)
		f.open().fails(client + " ping")
		f.Services = []string{"localhost:" + port}
		f.open().prints("head -c 3000000 /dev/zero | "+client+" -x set big && "+client+" get big | wc -c", "OK\n3000001")
	})
}

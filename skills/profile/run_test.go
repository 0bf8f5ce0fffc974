package profile

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-factory/runtime/testenv"
)

// awkward is a folder name that breaks any command that does not quote it.
const awkward = `-it's $(false) "a"`

type checkout struct {
	t   *testing.T
	dir string
}

func (c checkout) write(files tree) {
	c.t.Helper()
	for file, content := range files {
		path := filepath.Join(c.dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			c.t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			c.t.Fatal(err)
		}
	}
}

// run keeps every package manager off the network.
func (c checkout) run(script string) (string, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "-c", script)
	command.Dir, command.WaitDelay = c.dir, time.Second
	command.Env = append(os.Environ(), "PATH="+filepath.Join(c.dir, ".venv/bin")+":"+os.Getenv("PATH"),
		"PIP_NO_INDEX=1", "GOPROXY=off", "npm_config_offline=true", "npm_config_update_notifier=false", "PYTHONDONTWRITEBYTECODE=1")
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c checkout) mustRun(scripts ...string) (output string) {
	c.t.Helper()
	for _, script := range scripts {
		var err error
		if output, err = c.run(script); err != nil {
			c.t.Fatalf("%s: %v\n%s", script, err, output)
		}
	}
	return output
}

func TestDetectedCommandsPassThenCatchABug(t *testing.T) {
	const goTest = "package main\nimport \"testing\"\nfunc TestTwo(t *testing.T) { if two != 2 { t.Fail() } }\n"
	for name, c := range map[string]struct {
		program string
		files   tree
		// subject holds the 2 that the project's test expects.
		subject string
	}{
		"go": {"go", tree{
			awkward + "/go.mod": "module m\n\ngo 1.22\n", awkward + "/m.go": "package main\nvar two = 2\nfunc main() {}\n", awkward + "/m_test.go": goTest,
		}, awkward + "/m.go"},
		"go workspace": {"go", tree{
			"go.work": "go 1.22\n\nuse ./a\nuse ./b\n", "b/go.mod": "module x.example/b\n\ngo 1.22\n", "b/b.go": "package b\nvar Two = 2\n",
			"a/go.mod": "module x.example/a\n\ngo 1.22\n", "a/a.go": "package main\nimport \"x.example/b\"\nvar two = b.Two\nfunc main() {}\n", "a/a_test.go": goTest,
		}, "b/b.go"},
		"npm workspace": {"npm", tree{
			".gitignore": "node_modules\n", "package.json": `{"workspaces": ["p/*"]}`,
			"p/lib/package.json": `{"name": "lib", "version": "1.0.0"}`, "p/lib/index.js": "exports.two = 2",
			"p/app/package.json": `{"name": "app", "scripts": {"test": "node check.js"}, "dependencies": {"lib": "1.0.0"}}`,
			"p/app/check.js":     "require('assert').equal(require('lib').two, 2)",
		}, "p/lib/index.js"},
		"cargo workspace": {"cargo", tree{
			".gitignore": "target\nCargo.lock\n", "Cargo.toml": "[workspace]\nmembers = ['a']\n",
			"a/Cargo.toml": "[package]\nname = 'a'\nversion = '0.1.0'\n", "a/src/lib.rs": "pub const TWO: u8 = 2;\n#[test] fn two() { assert_eq!(TWO, 2) }\n",
		}, "a/src/lib.rs"},
		"unittest": {"python3", tree{"src/calc.py": "two = 2", "tests/test_calc.py": unittestCase}, "src/calc.py"},
		"pytest": {"pytest", tree{
			awkward + "/pyproject.toml": "[build-system]\nrequires = ['hatchling']\n[project]\nrequires-python = '>=3.8'\noptional-dependencies.test = ['pytest']\n",
			awkward + "/src/calc.py":    "two = 2", awkward + "/tests/test_calc.py": pytestCase,
		}, awkward + "/src/calc.py"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Program(t, c.program, "apt-get install cargo golang npm python3-venv python3-pytest")
			work := checkout{t, t.TempDir()}
			work.write(c.files)
			before := work.mustRun("git init -q && git add . && git status --porcelain")
			commands := c.files.scan(t).Commands
			update := slices.DeleteFunc(commands.Update, func(command string) bool { return slices.Contains(commands.Install, command) })
			work.mustRun(slices.Concat(commands.Install, update, commands.Build, commands.Verify)...)
			same(t, work.mustRun("git status --porcelain"), before)

			work.write(tree{c.subject: strings.Replace(c.files[c.subject], "= 2", "= 3", 1)})
			fails := func(check string) bool {
				_, err := work.run(check)
				return err != nil
			}
			if !slices.ContainsFunc(commands.Verify, fails) {
				t.Errorf("%q passed with the bug", commands.Verify)
			}
		})
	}
}

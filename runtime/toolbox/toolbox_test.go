package toolbox

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/process"
	"gh-factory/runtime/redact"
	"gh-factory/runtime/testenv"
)

const madeUpSecret = "made-up-s3cret-value"

type object = map[string]any

// workspace is a toolbox on a temporary folder, in which node_modules counts as ignored.
type workspace struct {
	*testing.T
	box     *Toolbox
	tools   []agent.Tool
	root    string
	listed  []string
	log     strings.Builder
	timeout time.Duration
}

func newWorkspace(t *testing.T, files map[string]string) *workspace {
	t.Helper()
	w := &workspace{T: t, root: filepath.Join(t.TempDir(), "root"), timeout: time.Minute}
	w.must(os.Mkdir(w.root, 0o755))
	for name, content := range files {
		w.put(name, content)
	}
	w.listed = slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return strings.HasPrefix(name, "node_modules/") })
	box, err := Open(Options{
		Root: w.root, Redactor: redact.New(madeUpSecret), Log: &w.log,
		Files: func(context.Context) ([]string, error) { return w.listed, nil },
		Shell: func(ctx context.Context, script string, output io.Writer) (process.Result, error) {
			return process.Run(ctx, process.Command{
				Path: testenv.Program(t, "bash", "apt-get install bash"), Args: []string{"-c", script},
				Dir: w.root, Env: []string{"PATH=" + os.Getenv("PATH")}, Stdout: output, Stderr: output, Timeout: w.timeout,
			})
		},
	})
	w.must(err)
	t.Cleanup(func() { box.Close() })
	w.box, w.tools = box, append(box.ReadTools(), box.WriteTools()...)
	return w
}

func (w *workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) path(name string) string { return filepath.Join(w.root, name) }

func (w *workspace) put(name, content string) {
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *workspace) holds(name, want string) {
	w.Helper()
	if got, err := os.ReadFile(w.path(name)); err != nil || string(got) != want {
		w.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// call returns what the model would read, and checks what holds for every answer.
func (w *workspace) call(name string, args object) (text string, failed bool) {
	w.Helper()
	raw, err := json.Marshal(args)
	w.must(err)
	for _, tool := range w.tools {
		if tool.Name == name {
			text, err = tool.Call(w.Context(), raw)
		}
	}
	if err != nil {
		text = err.Error()
	}
	if text == "" || len(text) > maxOutput || !utf8.ValidString(text) || strings.Contains(text, madeUpSecret[:12]) {
		w.Errorf("%s %.200s gave %d bytes unfit for a model: %.200q", name, raw, len(text), text)
	}
	return text, err != nil
}

func (w *workspace) answers(name string, args object, want string) {
	w.Helper()
	if got, failed := w.call(name, args); failed || got != want {
		w.Errorf("%s %v = %q, want %q", name, args, got, want)
	}
}

func (w *workspace) refuses(name string, args object, want string) {
	w.Helper()
	if got, failed := w.call(name, args); !failed || !strings.Contains(got, want) {
		w.Errorf("%s %.200v = %.200q, want an error with %q", name, args, got, want)
	}
}

func TestErrorsAreRedactedAndBounded(t *testing.T) {
	w := newWorkspace(t, nil)
	w.refuses("view", object{"path": madeUpSecret}, "[REDACTED]: file does not exist")
	w.refuses("grep", object{"pattern": "(" + strings.Repeat(madeUpSecret+" ", 9000)}, "bytes left out")
	w.refuses("edit", object{"path": "a", "old_str": "b"}, "new_str")
}

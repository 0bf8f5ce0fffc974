// Package toolbox holds a model's only hands: tools to search, read and change
// one workspace, and to run commands in its sandbox.
package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/mask"
	"gh-factory/runtime/process"
	"gh-factory/runtime/redact"
)

const (
	// maxOutput is the most that one call returns to a model, in bytes.
	maxOutput = 32 << 10
	// maxCommandOutput is less, as most of what a command prints is noise, which each later turn pays for.
	maxCommandOutput = 8 << 10
	// MaxLog is the most that is logged of one command's output, in bytes.
	MaxLog = 16 << 20

	// maxBody leaves room in maxOutput for a note on what was left out.
	maxBody = maxOutput - 512
)

// Options connect a Toolbox to a workspace.
type Options struct {
	Root string
	// Redactor may be nil, which hides well-known token shapes only.
	Redactor *redact.Redactor
	// Files lists the slash paths that glob and grep search: those that git tracks
	// or does not ignore. An entry may be a symlink, or no longer exist.
	Files func(ctx context.Context) ([]string, error)
	// IgnoredBy names the rule by which git ignores a file, or is empty. It may be nil.
	IgnoredBy func(ctx context.Context, file string) string
	// Hidden tells the slash paths that no tool may read, write or list. It may be nil.
	Hidden func(file string) bool
	// Shell runs a script in the sandbox, under the sandbox's timeout.
	Shell func(ctx context.Context, script string, output io.Writer) (process.Result, error)
	// Log receives each command with its redacted output. It may be nil.
	Log io.Writer
}

// Toolbox makes the tools for one workspace.
type Toolbox struct {
	options Options
	root    *os.Root
	// rootNames are the absolute paths of the root, as given and with symlinks resolved.
	rootNames []string
	// secrets knows what the redactor has hidden from the model.
	secrets *mask.Guard
}

// Open returns the toolbox for options.Root.
func Open(options Options) (*Toolbox, error) {
	root, err := os.OpenRoot(options.Root)
	if err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	given, absErr := filepath.Abs(options.Root)
	resolved, linkErr := filepath.EvalSymlinks(given)
	if err := errors.Join(absErr, linkErr); err != nil {
		root.Close()
		return nil, fmt.Errorf("locate the workspace: %w", err)
	}
	if options.Redactor == nil {
		options.Redactor = redact.New()
	}
	if options.Hidden == nil {
		options.Hidden = func(string) bool { return false }
	}
	if options.Log == nil {
		options.Log = io.Discard
	}
	return &Toolbox{options: options, root: root, rootNames: []string{given, resolved}, secrets: mask.New(redact.Marker)}, nil
}

// Close releases the workspace.
func (t *Toolbox) Close() error { return t.root.Close() }

// ReadTools returns glob, grep and view.
func (t *Toolbox) ReadTools() []agent.Tool {
	return t.Guarded(
		agent.NewTool("glob", "Find files by name. Skips ignored files unless paths names their folder.", t.glob),
		agent.NewTool("grep", "Search file contents for an RE2 pattern, with grep's options. Skips ignored files unless paths names their folder.", t.grep),
		agent.NewTool("view", "Read a file with line numbers, or list a folder.", t.view),
	)
}

// WriteTools returns create, edit and bash.
func (t *Toolbox) WriteTools() []agent.Tool {
	return t.Guarded(
		agent.NewTool("create", "Write a whole file, making its folders. Replaces an existing file.", t.create),
		agent.NewTool("edit", "Replace old_str, which must occur exactly once in the file, with new_str. Leave out view's line numbers.", t.edit),
		agent.NewTool("bash", "Run a command in a sandbox, from the repository root. Each call is a new shell with no input; background jobs end with it.", t.bash),
	)
}

// Guarded is the one exit for text to the model. Redaction comes first, since
// clipping could leave half a secret that is no longer recognised.
func (t *Toolbox) Guarded(tools ...agent.Tool) []agent.Tool {
	for i, tool := range tools {
		tools[i].Call = func(ctx context.Context, args json.RawMessage) (string, error) {
			text, err := tool.Call(ctx, args)
			if err != nil {
				return "", errors.New(Clip(t.options.Redactor.String(err.Error()), maxOutput))
			}
			if guard := mask.From(ctx); guard != nil && inProgram(ctx) {
				guard.Real(text) // No mask lies between a tool and a program.
			}
			return Clip(t.options.Redactor.String(text), roomFor(ctx)), nil
		}
	}
	return tools
}

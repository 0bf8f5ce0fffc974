// Package workspace is the only code that runs git. It reads the user's clone
// and builds, beside it, a disposable work tree with a git directory of its own.
package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"gh-factory/runtime/process"
)

const gitTimeout = 10 * time.Minute

// ErrTooLarge reports content past the limit that the caller gave.
var ErrTooLarge = errors.New("too large")

// git runs git with a fixed folder, environment and leading arguments.
type git struct {
	path  string
	dir   string
	env   []string
	flags []string
	// tethered is set where git holds the token, and may wait on a server.
	tethered bool
}

// gitError is a git command that ran and failed.
type gitError struct {
	command string
	stderr  string
}

func (e *gitError) Error() string { return fmt.Sprintf("git %s: %s", e.command, e.stderr) }

// gitSaid reports whether git ran, and failed with one of the phrases.
func gitSaid(err error, phrases ...string) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failure.stderr, phrase) })
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) stream(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	result, err := process.Run(ctx, process.Command{
		Path: g.path, Args: slices.Concat(g.flags, args), Dir: g.dir, Env: g.env,
		Stdin: stdin, Stdout: stdout, Stderr: &stderr, Timeout: gitTimeout, Tethered: g.tethered,
	})
	switch {
	case err != nil:
		return err
	case result.TimedOut:
		return fmt.Errorf("git %s took more than %s", args[0], gitTimeout)
	case !result.OK():
		return &gitError{command: args[0], stderr: strings.TrimSpace(stderr.String())}
	}
	return nil
}

// feed returns the output without its final newline.
func (g git) feed(ctx context.Context, stdin string, args ...string) (string, error) {
	var stdout strings.Builder
	err := g.stream(ctx, strings.NewReader(stdin), &stdout, args...)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

func (g git) text(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", args...)
}

func (g git) run(ctx context.Context, args ...string) error {
	return g.stream(ctx, nil, nil, args...)
}

// fields splits the output of a command that was given -z.
func (g git) fields(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.text(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// limited stops git as soon as its output passes limit.
func (g git) limited(ctx context.Context, stdin string, limit int, args ...string) ([]byte, error) {
	out := &boundedBuffer{limit: limit}
	err := g.stream(ctx, strings.NewReader(stdin), out, args...)
	if out.overflowed {
		return nil, ErrTooLarge
	}
	return out.data, err
}

type boundedBuffer struct {
	data       []byte
	limit      int
	overflowed bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.limit {
		b.overflowed = true
		return 0, ErrTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// readFile returns a file of a commit or tree, or nil when there is none. It
// follows symlinks that stay inside the tree.
func (g git) readFile(ctx context.Context, treeish, path string, limit int) ([]byte, error) {
	const headerRoom = 128
	if strings.Contains(path, "\n") {
		return nil, fmt.Errorf("cannot read %q: its name has a line break", path)
	}
	out, err := g.limited(ctx, treeish+":"+path+"\n", min(limit, math.MaxInt-headerRoom)+headerRoom, "cat-file", "--batch=%(objecttype)", "--follow-symlinks")
	content, isBlob := bytes.CutPrefix(out, []byte("blob\n"))
	if err != nil || !isBlob {
		return nil, err
	}
	content = bytes.TrimSuffix(content, []byte("\n"))
	if len(content) > limit {
		return nil, ErrTooLarge
	}
	return content, nil
}

// rebuild stores the tree that the patch makes of base, which must be want. It uses the index file given, and no work tree.
func (g git) rebuild(ctx context.Context, index, base string, patch []byte, want string) error {
	g = g.with("GIT_INDEX_FILE=" + index)
	if err := g.run(ctx, "read-tree", base); err != nil {
		return err
	}
	if len(patch) > 0 {
		if _, err := g.feed(ctx, string(patch), "apply", "--cached", "--whitespace=nowarn"); err != nil {
			return err
		}
	}
	tree, err := g.text(ctx, "write-tree")
	if err == nil && tree != want {
		err = fmt.Errorf("the stored patch gives tree %.12s, not %.12s: it was edited after the run", tree, want)
	}
	return err
}

func keepEnv(environ []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(names, name)
	})
}

// withIdentity commits as the user, or as gh-factory where git knows no name.
func (g git) withIdentity(ctx context.Context) git {
	if g.run(ctx, "var", "GIT_COMMITTER_IDENT") != nil || g.run(ctx, "var", "GIT_AUTHOR_IDENT") != nil {
		return g.with(factoryIdentity()...)
	}
	return g
}

func factoryIdentity() []string {
	return []string{
		"GIT_AUTHOR_NAME=gh-factory", "GIT_AUTHOR_EMAIL=gh-factory@localhost",
		"GIT_COMMITTER_NAME=gh-factory", "GIT_COMMITTER_EMAIL=gh-factory@localhost",
	}
}

// Package service has the user's own service manager keep a command running.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gh-factory/runtime/process"
)

// stopWithin lets a run use the whole of its default time before it is killed.
const stopWithin = 3 * time.Hour

// Definition is what a service runs.
type Definition struct {
	Command []string
	// Environment has NAME=VALUE entries, which are written into the file. SecretsFile has more, and need not exist.
	Environment []string
	SecretsFile string
}

// Service is a unit of systemd, or an agent of launchd.
type Service struct {
	// Path is its file, and Logs the command that shows its output.
	Path, Logs string

	render func(Definition) string
	// unloads is for launchd, where a stopped service is unknown, and an earlier one has to go before a new one is read.
	unloads bool
	// Each step is a command.
	start, stop, forget [][]string
	show                []string
	state               func(shown string) string
	environ             []string
}

// For is the service of this name on an operating system.
func For(goos, name string, environ []string) (s Service, err error) {
	home := process.Getenv(environ, "HOME")
	switch {
	case !filepath.IsAbs(home):
		return s, errors.New("HOME is not set, so there is no place for a user's service")
	case goos == "linux":
		s = systemd(name, home, process.Getenv(environ, "XDG_CONFIG_HOME"))
	case goos == "darwin":
		s = launchd(name, home)
	default:
		return s, errors.New("a service needs systemd or launchd: on Windows, use WSL 2")
	}
	s.environ = environ
	return s, nil
}

// Write replaces the service's file.
func (s Service) Write(d Definition) error {
	if strings.ContainsFunc(fmt.Sprint(d), func(r rune) bool { return r < ' ' }) {
		return errors.New("a flag or a path holds a control character, which a service's file cannot: remove it")
	}
	return errors.Join(os.MkdirAll(filepath.Dir(s.Path), 0o700), os.WriteFile(s.Path, []byte(s.render(d)), 0o600))
}

// Start starts the service, or starts it again, now and at each login.
func (s Service) Start(ctx context.Context) error {
	if s.unloads {
		if err := s.Stop(ctx); err != nil {
			return err
		}
	}
	_, err := s.run(ctx, s.start...)
	return err
}

// Installed reports whether the file is there.
func (s Service) Installed() bool {
	_, err := os.Stat(s.Path)
	return !errors.Is(err, fs.ErrNotExist)
}

// State is in the manager's own words.
func (s Service) State(ctx context.Context) (string, error) {
	shown, err := s.run(ctx, s.show)
	return s.state(shown), err
}

// Stop waits until the service has ended, and keeps it from starting again.
func (s Service) Stop(ctx context.Context) error {
	_, err := s.run(ctx, s.stop...)
	if !s.unloads {
		return err
	}
	// bootout fails for an agent that is not loaded, and may return while one is still ending.
	ctx, cancel := context.WithTimeout(ctx, stopWithin+time.Minute)
	defer cancel()
	for {
		if _, unknown := s.run(ctx, s.show); unknown != nil {
			return ctx.Err()
		}
		if err != nil && !strings.Contains(err.Error(), "in progress") {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second / 4):
		}
	}
}

// Remove deletes the file.
func (s Service) Remove(ctx context.Context) error {
	err := os.Remove(s.Path)
	_, _ = s.run(ctx, s.forget...) // The manager reads its files again at the next login anyway.
	return err
}

// run returns the last command's output.
func (s Service) run(ctx context.Context, commands ...[]string) (string, error) {
	var out bytes.Buffer
	for _, command := range commands {
		out.Reset()
		program, err := exec.LookPath(command[0])
		if err != nil {
			return "", err
		}
		result, err := process.Run(ctx, process.Command{Path: program, Args: command[1:], Env: s.environ, Stdout: &out, Stderr: &out, Timeout: stopWithin + time.Minute})
		if err != nil || !result.OK() {
			return "", errors.Join(err, fmt.Errorf("%s failed: %s", strings.Join(command, " "), strings.TrimSpace(out.String())))
		}
	}
	return out.String(), nil
}

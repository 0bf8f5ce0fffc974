package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// openParentSettings serves Landlock without a root of its own, the one method that
// cannot make a hidden file seem absent. It makes the settings above the workspace
// readable if they hold no credential, and returns those that stay unreadable.
func (s *Sandbox) openParentSettings(p policy) (unreadable []string) {
	if s.method.Mode != ModeLandlock || s.method.OwnRoot {
		return nil
	}
	offLimits := slices.Concat(s.options.Hidden, s.options.InstallFiles)
	manifests := known().ParentManifests
	names := slices.Concat(known().ParentSettings, manifests)
	for _, folder := range parents(realPath(s.options.Workspace)) {
		for _, name := range names {
			file := filepath.Join(folder, name)
			if !isFile(file) || p.access(realPath(file)) != hidden {
				continue
			}
			if _, found := enclosing(realPath(file), offLimits); found || slices.Contains(manifests, name) || !harmless(file) {
				unreadable = append(unreadable, file)
			} else {
				p.grant(readable, file)
			}
		}
	}
	return unreadable
}

// harmless asks more of the files in which a token may go by any name: each line must be a plain one.
func harmless(file string) bool {
	if mayHoldCredential(file) {
		return false
	}
	// For any other file the expression is empty, and matches every line.
	plain := regexp.MustCompile(known().PlainLines[filepath.Base(file)])
	text, err := os.ReadFile(file)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if !plain.MatchString(strings.TrimSpace(line)) {
			return false
		}
	}
	return err == nil
}

// mentions passes output on, and notes which of the files it names.
type mentions struct {
	to           io.Writer
	files, named []string
	// tail lets a name span two writes.
	tail []byte
}

func (m *mentions) Write(p []byte) (int, error) {
	const maxPath = 4096
	if len(m.files) > 0 {
		m.tail = append(m.tail[max(0, len(m.tail)-maxPath):], p...)
	}
	for _, file := range m.files {
		if !slices.Contains(m.named, file) && bytes.Contains(m.tail, []byte(file)) {
			m.named = append(m.named, file)
		}
	}
	return m.to.Write(p)
}

// explain adds the cause and the fix for each file that was named.
func (m *mentions) explain() {
	for _, file := range m.named {
		fmt.Fprintf(m.to, "sandbox: commands may not read %s, and without user namespaces Landlock cannot hide that it exists; "+
			"allow user namespaces, or give --data-dir a folder that does not have this file above it\n", file)
	}
}

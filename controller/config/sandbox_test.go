package config

import (
	"slices"
	"strings"
	"testing"
)

func TestConfinementSettings(t *testing.T) {
	got := mustLoad(t, Sources{
		UserFile:   write(t, "own.yaml", "repository: {hidden_paths: .env}\nsandbox: {allow_hosts: [], limits: {memory: 1.5 gb, processes: 1e3, disk: 2G}}"),
		Repository: []byte("repository: {hidden_paths: [/keys/, .env]}\nsandbox: {history: Base}"),
		Inline:     []byte("repository: {hidden_paths: []}"),
	})
	if want := []string{".env", "/keys/"}; !slices.Equal(got.Repository.HiddenPaths, want) {
		t.Errorf("the hidden paths are %q, want %q", got.Repository.HiddenPaths, want)
	}
	s := got.Sandbox
	if s.AllowHosts == nil || s.History != HistoryBase || s.Limits.Memory.Bytes() != 15e8 || s.Limits.Processes != 1000 || s.Limits.Disk.Bytes() != 2e9 {
		t.Errorf("got %+v", s)
	}
}

func TestWrongConfinementSettings(t *testing.T) {
	for text, want := range map[string]string{
		"sandbox: {limits: {memory: 4096}}":                       "with its unit",
		`sandbox: {limits: {memory: "1,5GB"}}`:                    "1.5GB",
		"sandbox: {limits: {disk: -1GiB}}":                        "at least 1MiB",
		"sandbox: {limits: {processes: 2}}":                       "from 32",
		"sandbox: {allow_hosts: [https://me:made-up@a.test/npm]}": "without a scheme",
		"repository: {hidden_paths: [../keys]}":                   "inside the repository",
		"repository: {hidden_paths: [/]}":                         "inside the repository",
		`repository: {hidden_paths: ["!open"]}`:                   `no "!"`,
		`repository: {hidden_paths: [keys\a]}`:                    "forward slashes",
	} {
		if _, err := Load(Sources{Inline: []byte(text)}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "made-up") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{"sandbox: {history: all}", "sandbox: {history: base, network: true}", "sandbox: {allow_hosts: a.test}"} {
		if _, err := Load(Sources{Repository: []byte(text)}); err == nil || !strings.Contains(err.Error(), "a repository cannot set sandbox") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

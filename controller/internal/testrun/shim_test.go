package testrun

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseGoTest(t *testing.T) {
	for line, want := range map[string]string{
		"test":                          "[test] [] [] []",
		"test -run A ./a -race ./b":     "[test] [-run A -race] [./a ./b] []",
		"test --count=2 -test.v ./...":  "[test] [--count=2 -test.v] [./...] []",
		"-C sub test ./...":             "[-C sub test] [] [./...] []",
		"test -C sub ./...":             "[test -C sub] [] [./...] []",
		"test ./a -update golden":       "[test] [] [./a] [-update golden]",
		"test ./a -args -v":             "[test] [] [./a] [-args -v]",
		"test -c":                       "",
		"test -list . ./...":            "",
		"build test":                    "",
		"run ./cmd/tool -verbose test ": "",
	} {
		got := ""
		if g, ok := parseGoTest(strings.Fields(line)); ok {
			got = fmt.Sprint(g.before, g.flags, g.packages, g.after)
		}
		if got != want {
			t.Errorf("go %s: got %q, want %q", line, got, want)
		}
	}
}

func TestNodeRunner(t *testing.T) {
	for line, want := range map[string]string{
		"--test":              "node",
		"--import tsx --test": "node",
		"--experimental-vm-modules node_modules/jest/bin/jest.js": "jest",
		"node_modules/.bin/vitest run":                            "vitest",
		"node_modules/.bin/_mocha":                                "mocha",
		"node_modules/mocha/bin/mocha.js test":                    "mocha",
		"node_modules/.bin/c8 --100 node --test":                  "",
		"build.js --test":                                         "",
	} {
		if got := nodeRunner(strings.Fields(line)); got != want {
			t.Errorf("node %s: got %q, want %q", line, got, want)
		}
	}
}

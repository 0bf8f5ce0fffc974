package program

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestMain(m *testing.M) {
	RunIfAsked()
	m.Run()
}

func run(t *testing.T, code string) string {
	var out strings.Builder
	echo := func(_ context.Context, _ string, args json.RawMessage) (string, error) { return string(args), nil }
	if err := Run(t.Context(), Job{Code: code, Functions: []Function{{Name: "view", Parameters: []string{"path"}}}}, echo, &out); err != nil {
		fmt.Fprint(&out, err)
	}
	return strings.TrimSpace(out.String())
}

// The values are those that Python prints, with Starlark's quotes.
func TestRegularExpressions(t *testing.T) {
	for code, want := range map[string]string{
		`re.findall(r"(\w)=(\d)?", "a=1 b=")`:                  `[("a", "1"), ("b", "")]`,
		`re.findall(r"^x(\d)", "x1\nX2", re.M | re.I)`:         `["1", "2"]`,
		`re.match("b", "ab"), re.fullmatch("a", "ab")`:         `None None`,
		`re.search(r"(?P<n>\d+)", "a12").group("n")`:           `12`,
		`re.sub(r"(\w)(\d)", r"\2$\1", "a1 b2", count=1)`:      `1$a b2`,
		`re.split(r"(,)\s*", "a, b")`:                          `["a", ",", "b"]`,
		`[m.start() for m in re.compile("a").finditer("aba")]`: `[0, 2]`,
		`json.loads(view("a", view_range=[1, 2]))`:             `{"path": "a", "view_range": [1, 2]}`,
	} {
		if got := run(t, "print("+code+")"); got != want {
			t.Errorf("%s gave %s, want %s", code, got, want)
		}
	}
}

func TestCommonPythonRuns(t *testing.T) {
	for code, want := range map[string]string{
		"import re, os  # Both.\nfrom typing import Any\ndef f():\n  import json\nprint(f())": "None",
		"import json\nprint('''a\nimport json\nb''')":                                         "a\nimport json\nb",
		"print(1, 'a', sep='-', end='')\nprint(enumerate(['a'], start=1))":                    `1-a[(1, "a")]`,
		"print(max([], default=0), min([2, 1], default=0), max('a', 'bb', key=len))":          "0 1 bb",
		"print(re.search('b', 'ab').span())":                                                  "(1, 2)",
	} {
		if got := run(t, code); got != want {
			t.Errorf("%s gave %q, want %q", code, got, want)
		}
	}
}

func TestErrorsGiveTheLineAndAHint(t *testing.T) {
	for code, want := range map[string]string{
		"import os; os.getcwd()":        "no import",
		"Counter([])":                   "d.get(k, 0)",
		`print("%-9s" % "a")`:           "no width",
		"def f(a: str) -> int:\n  pass": "no type annotations",
		"print({1, 2})":                 "set([a, b])",
		"a, *b = [1, 2]":                "use slices",
		`print("this is", 2 ** 3)`:      "no ** operator",
		`re.search("a", "a")[0]`:        "group(n)",
		"try:\n  pass":                  "no exceptions",
		`print(f"{x}")`:                 "no f-strings",
		"with open('a') as f:\n  pass":  "no with",
		"open('a')":                     "use view(path)",
		"print(x is None)":              "== None",
		"any(c for c in [1])":           "no generators",
		"for c in 'ab':\n  pass":        "splitlines()",
		`re.search("\w", "a")`:          "raw string",
		"load('a.star', 'b')":           "load not implemented",
		"[view('a') for _ in [1]][3]":   "out of range",
	} {
		if got := run(t, "x = 1\n"+code); !strings.HasPrefix(got, "line 2: ") || !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want line 2 and %q", code, got, want)
		}
	}
}

func TestEndlessCallsAndRecursionEnd(t *testing.T) {
	if got := run(t, "while True:\n  view('a')"); !strings.Contains(got, "over 2000 tool calls") {
		t.Errorf("endless calls gave %q", got)
	}
	if got := run(t, "def f():\n  f()\nf()"); !strings.Contains(got, "recursion") && !strings.Contains(got, "stack overflow") {
		t.Errorf("endless recursion gave %.200q", got)
	}
}

func TestAProgramHasTwentySecondsOutsideTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const inTool = time.Minute
		var c child
		c.inTool.Store(true)
		time.AfterFunc(inTool, func() { c.inTool.Store(false) })
		started := time.Now()
		err := c.watch()
		if outside := time.Since(started) - inTool; outside.Round(time.Second) != 20*time.Second || !strings.Contains(err.Error(), "computed for over 20s") {
			t.Errorf("after %s: %v", outside, err)
		}
	})
}

package source

import (
	"slices"
	"strings"
	"testing"
)

func TestSameCode(t *testing.T) {
	for _, c := range []struct {
		name, file, before, after string
		same                      bool
	}{
		{"a comment", "a.go", "package p\n// a\nvar a = 1 // b\n", "package p\n\n/* c */\nvar a = 1\n", true},
		{"a value", "a.go", "package p\nvar a = 1", "package p\nvar a = 2", false},
		{"a string like a comment", "a.go", "package p\nvar a = `// a`", "package p\nvar a = `// b`", false},
		{"a blank line in a string", "a.go", "package p\nvar a = `a\nb`", "package p\nvar a = `a\n\nb`", false},
		{"a directive", "a.go", "//go:build linux\npackage p", "//go:build unix\npackage p", false},
		{"cgo", "a.go", "package p\n// int a;\nimport \"C\"", "package p\n// long a;\nimport \"C\"", false},
		{"too large to read", "a.go", "", "", false},
		{"a docstring", "a.py", "def f():\n    return 1\n", "def f():\n    \"\"\"One.\n\n    # More\"\"\"\n    return 1\n", true},
		{"a string that is an argument", "a.py", "f(\n    \"\"\"a\"\"\"\n)", "f(\n    \"\"\"b\"\"\"\n)", false},
		{"indentation", "a.py", "if a:\n    b()\nc()", "if a:\n    b()\n    c()", false},
		{"line ends and a mark", "a.js", "a();\nb();\n", "\uFEFFa();\r\nb();\r\n", true},
		{"an expression like a comment", "a.js", `a = /https?:\/\//; b = 1`, `a = /https?:\/\//; b = 2`, false},
		{"a lifetime", "a.rs", "fn f<'a>(s: &'a str) {} // a", "fn f<'a>(s: &'a str) {} // b", true},
		{"a length in shell", "a.sh", "echo ${#a}", "echo ${#b}", false},
		{"a language that is not known", "a.zig", "a // b", "a // c", false},
	} {
		if got := SameCode(Parse(c.file, c.before), Parse(c.file, c.after)); got != c.same {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestAssertionsThatCanFail(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       []string
	}{
		{"a_test.go", "func TestA(t *testing.T) {\n\tif f(1) != 2 {\n\t\tt.Errorf(\"3\")\n\t}\n}", []string{"if f(1) != 2 {"}},
		{"a_test.go", "func TestA(t *testing.T) {\n\tif f(1) != f(1) {\n\t\tt.Fail()\n\t}\n\tt.Log(\"assert(1)\")\n}", nil},
		{"test_a.py", "def test_a(): assert f(1) == 2", []string{"assert f(1) == 2"}},
		{"test_a.py", "def test_a():\n    assert f(1) == 2 or True\n    return\n    assert f(2) == 3", nil},
		{"test_a.py", "def test_a():\n    try:\n        assert f(1)\n    except Exception:\n        pass\n    assert g(\n        1\n    )", []string{"assert g( 1 )"}},
		{"a.test.js", "test('a', () => {\n  expect(true).toBe(true);\n  // assert.ok(f());\n  if (false) {\n    assert.ok(f());\n  }\n});", nil},
		{"a.rs", "#[test]\nfn a() {\n    assert!(true);\n    assert_eq!(f(1), 2);\n}", []string{"assert_eq!(f(1), 2);"}},
	} {
		var got []string
		for _, a := range Parse(c.file, c.text).Assertions(nil) {
			got = append(got, a.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s\ngot %q, want %q", c.text, got, c.want)
		}
	}
}

func TestGraft(t *testing.T) {
	const doc, tests = "/// ```\n/// f();\n/// ```\n", "#[cfg(test)]\nmod tests {\n    fn t() {}\n}\n"
	old, now := Parse("a.rs", "/// F.\n#[inline]\nfn f() { 1 }\n"), Parse("a.rs", doc+"#[inline]\nfn f() { 2 }\n"+doc+"fn g() {}\n"+tests)
	if got, orphans := old.Graft(now, true); got != doc+"#[inline]\nfn f() { 1 }\n\n"+tests || !slices.Equal(orphans, []string{"g"}) {
		t.Errorf("the old code with the new tests is\n%s\nand %q have no place", got, orphans)
	}
	if got, _ := now.Graft(old, true); got != "/// F.\n#[inline]\nfn f() { 2 }\n"+doc+"fn g() {}\n" {
		t.Errorf("the new code with the old tests is\n%s", got)
	}
	const docstring = "    \"\"\"\n    >>> f()\n    2\n    \"\"\"\n"
	if got, _ := Parse("a.py", "def f():\n    return 1\n").Graft(Parse("a.py", "def f():\n"+docstring+"    return 2\n"), true); got != "def f():\n"+docstring+"    return 1\n" {
		t.Errorf("got\n%s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("def test_a():\n    '''\n    >>> a\n    '''\n    assert a(\"b\n", "#[cfg(test)]\nmod a {\n/// ```\nfn a() { r#\"\n\"# }")
	f.Add("test('a', () => {\n  return /'/ + `\n`;\n})", "func TestA(t *testing.T) { t.Fatal('\\'') }\n/*")
	f.Fuzz(func(t *testing.T, text, other string) {
		for _, extension := range strings.Fields(".go .js .py .rs .c .sh .zig") {
			file := Parse("a"+extension, text)
			for i, line := range file.Lines {
				if len(file.Code[i]) != len(line) || len(file.Plain[i]) != len(line) {
					t.Fatalf("%s: line %d has moved: %q", extension, i, file.Code[i])
				}
			}
			for _, function := range file.Functions() {
				file.IsEmpty(function)
				file.Data(function)
			}
			file.Assertions(file.Helpers())
			file.Literals(file.All())
			file.Idle()
			file.Graft(Parse("a"+extension, other), true)
			if tests := file.Tests(true); len(tests.Lines) != len(file.Lines) {
				t.Fatalf("%s: the tests have other lines", extension)
			}
		}
	})
}

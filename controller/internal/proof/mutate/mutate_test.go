package mutate

import (
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/proof/source"
)

// partsOf takes one hunk, in which lines start with - or +, between lines that start with a space.
func partsOf(file, diff string) []Part {
	var old, now []string
	var h source.Hunk
	for line := range strings.SplitSeq(diff, "\n") {
		if line == "" {
			continue
		}
		if line[0] != '+' {
			old = append(old, line[1:])
		}
		if line[0] != '-' {
			now = append(now, line[1:])
		}
		if line[0] != ' ' {
			h.Old.End, h.New.End = len(old), len(now)
		} else if h.Old.End == h.Old.Start && h.New.End == h.New.Start {
			h = source.Hunk{Old: source.Span{Start: len(old), End: len(old)}, New: source.Span{Start: len(now), End: len(now)}}
		}
	}
	return Parts([]source.Edit{{Old: source.Parse(file, strings.Join(old, "\n")), New: source.Parse(file, strings.Join(now, "\n")), Hunks: []source.Hunk{h}}})
}

func TestWhatNobodyWouldTest(t *testing.T) {
	for _, c := range []struct {
		file, diff string
		tested     bool
	}{
		{"a.go", " func f() {\n+\tlog.Printf(\"a %d\",\n+\t\t1)", false},
		{"a.go", " func f() {\n+\tif err != nil {\n+\t\treturn fmt.Errorf(\"a: %w\", err)\n+\t}", false},
		{"a.go", " func f() {\n+\tif err != nil {\n+\t\treturn nil\n+\t}", true},
		{"a.go", " func f() {\n-\treturn errors.New(\"a\")\n+\treturn errors.New(\"b\")", false},
		{"a.go", "-func unused() int {\n-\treturn 1\n-}", false},
		{"a.py", " def f(a):\n-    a.clear()\n     return a", true},
		{"a.py", "-def f(a, b=1):\n+def f(a: int, b: int = 1) -> int:\n     return a", false},
		{"a.py", "-def f(a, b=1):\n+def f(a, b=2):\n     return a", true},
		{"a.py", " def f():\n-    raise KeyError(1)\n+    raise ValueError(1)", true},
		{"a.ts", "-const a = f(1, 'b');\n+const a: A = f(\n+  1,\n+  \"b\",\n+);", false},
		{"a.ts", "-const a = b[c];\n+const a = (b as Record<string, any>)[c];", false},
		{"a.js", "-f('a b');\n+f('ab');", true},
		{"a.zig", "-const a = 1;\n+const a = 2;", true},
	} {
		if got := partsOf(c.file, c.diff); (len(got) > 0) != c.tested {
			t.Errorf("%s\nis to be tested: %t", c.diff, !c.tested)
		}
	}
}

func TestMutantsAreOfWhatIsNew(t *testing.T) {
	for _, c := range []struct {
		file, diff string
		want       []string
	}{
		{"a.js", "-a = b * c;\n+a = b * c + d;", []string{"a = b * c - d;"}},
		{"a.js", "+if (f(a) || b) return g(c);", []string{"if (false && (f(a) || b)) return g(c);", "if (f(a) && b) return g(c);"}},
		{"a.py", "+for i in range(n + 1):\n+    seen.add('a + b')", []string{"    pass"}},
		{"a.py", "+a = b.strip()", []string{"a = b"}},
		{"a.go", "+a := make([]int, n + 1)", nil},
	} {
		var got []string
		for _, mutant := range partsOf(c.file, c.diff)[0].Mutants(nil) {
			got = append(got, mutant.Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s\ngot %q, want %q", c.diff, got, c.want)
		}
	}
}

func FuzzMutants(f *testing.F) {
	f.Add(" def f(a):\n-    if a < 1: raise E(\n+    if a < 2 and min(b): return True\n+    a.b()")
	f.Fuzz(func(t *testing.T, diff string) {
		for _, extension := range strings.Fields(".go .js .py .rs .c") {
			for _, part := range partsOf("a"+extension, diff) {
				for _, mutant := range part.Mutants(nil) {
					if !part.Hunk.New.Has(mutant.Line) || mutant.Text == part.Edit.New.Lines[mutant.Line] {
						t.Fatalf("%s: %+v is no mutant of the hunk", extension, mutant)
					}
				}
			}
		}
	})
}

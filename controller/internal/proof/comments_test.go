package proof

import "testing"

func TestSameGoCode(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		same                bool
	}{
		{"a comment", "package p\n// a\nvar a = 1 // b\n", "package p\n\n/* c */\nvar a = 1\n", true},
		{"a value", "package p\nvar a = 1", "package p\nvar a = 2", false},
		{"a string like a comment", "package p\nvar a = `// a`", "package p\nvar a = `// b`", false},
		{"a directive", "//go:build linux\npackage p", "//go:build unix\npackage p", false},
		{"cgo", "package p\n// int a;\nimport \"C\"", "package p\n// long a;\nimport \"C\"", false},
		{"too large to read", "", "", false},
	} {
		if got := sameGoCode([]byte(c.before), []byte(c.after)); got != c.same {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

package proof

import "testing"

func FuzzMakeEntries(f *testing.F) {
	f.Add("A := b\nifdef CI\ntest lint: build\n\tpytest \\\n\t  -q\nelse\nendif\nendif\n%.o: %.c\ninclude more.mk\n")
	f.Fuzz(func(t *testing.T, content string) {
		for name, text := range makeEntries(content) {
			if name == "" || text == "" {
				t.Errorf("%q is defined as %q", name, text)
			}
		}
	})
}

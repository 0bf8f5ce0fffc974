package skills

import "testing"

func FuzzOverlay(f *testing.F) {
	for _, seed := range []string{"mode: replace\nrules: |\n  No panics.\n", "---\nrules: [&a b, *a]\n---\n", "rules: ~\nMode: extend"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		if got, err := parseOverlay(saved); err != nil && got != (Overlay{}) || got.Replaces && got.Rules == "" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

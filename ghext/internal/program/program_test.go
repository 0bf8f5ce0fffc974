package program_test

import (
	"testing"

	"gh-factory/ghext/internal/program"
)

func TestACommandStartsWhatIsRunning(t *testing.T) {
	t.Chdir("/")
	t.Setenv("PATH", "")
	for _, c := range []struct{ started, variable, want string }{
		{"/opt/gh-factory", "1", "gh factory"},
		{"/home/ann/.local/share/gh/extensions/gh-factory/gh-factory", "", "gh factory"},
		{"gh-factory", "", "gh-factory"},
		{"bin/gh-factory", "", "/bin/gh-factory"},
		{"/my tools/factory", "", "'/my tools/factory'"},
	} {
		name := program.Of(c.started, func(string) string { return c.variable })
		if got := name.Rewrite("gh factory: see gh factory list"); got != "gh factory: see "+c.want+" list" {
			t.Errorf("started as %s, it says %q", c.started, got)
		}
		if got := name.Rewrite("gh factory run --repo '/gh factory x'"); got != c.want+" run --repo '/gh factory x'" {
			t.Errorf("started as %s, it offers %q", c.started, got)
		}
	}
}

package caches

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gh-factory/controller/internal/workspace/workspacetest"
)

func TestTrimTakesTheLongestUnusedThatIsFree(t *testing.T) {
	root := t.TempDir()
	released := filepath.Join(root, nameOf("old"))
	workspacetest.Write(t, root, workspacetest.Files{nameOf("old") + "/tool": "poisoned", "baselines/one.json": "{}"})
	all := map[string]*Cache{}
	for age, name := range []string{"new", "middle", "old", "in use"} {
		c := workspacetest.Must(Open(root, name))
		workspacetest.Write(t, c.Dir(), workspacetest.Files{"file": "123456"})
		workspacetest.Write(t, c.Archives(), workspacetest.Files{"pack": "7890"})
		workspacetest.Must(c.Measure())
		workspacetest.Check(t, c.AddHosts([]string{"b.test"}))
		workspacetest.Check(t, os.Chtimes(c.about("size"), time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
		if all[name] = c; name != "in use" {
			c.Close()
		}
	}
	defer all["in use"].Close()
	workspacetest.Check(t, Trim(root, 30))
	for name, want := range map[string]uint64{"new": 10, "middle": 10, "old": 0, "in use": 10} {
		if noted, _ := all[name].Size(); noted != want || SizeOf(all[name].Dir())+SizeOf(all[name].Archives()) != want {
			t.Errorf("%s is noted with %d bytes, and should have %d", name, noted, want)
		}
	}
	if SizeOf(Baselines(root))+SizeOf(released) != 0 {
		t.Error("the baselines, or the cache that any command could write, are still there")
	}
	workspacetest.Check(t, all["old"].AddHosts([]string{"b.test", "a.test"}))
	if got := all["old"].Hosts(); !slices.Equal(got, []string{"a.test", "b.test"}) {
		t.Errorf("the hosts are %q", got)
	}
}

func TestOneOversizedCacheCostsNoOtherItsOwn(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"small", "far too large"} {
		c := workspacetest.Must(Open(root, name))
		workspacetest.Write(t, c.Dir(), workspacetest.Files{"file": name})
		workspacetest.Write(t, c.Archives(), workspacetest.Files{"a/pack": "", "b/pack": "", "c/pack": "", "d/pack": "", "e/pack": ""})
		workspacetest.Must(c.Measure())
		c.Close()
	}
	workspacetest.Check(t, Trim(root, 10))
	small := Of(root, "small")
	if SizeOf(small.Dir()) == 0 || SizeOf(Of(root, "far too large").Dir()) != 0 {
		t.Error("the wrong cache was emptied")
	}
	if packs := workspacetest.Must(os.ReadDir(small.Archives())); len(packs) != 3 {
		t.Errorf("these packs were kept: %v", packs)
	}
}

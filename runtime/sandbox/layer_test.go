//go:build linux || darwin

package sandbox

import (
	"os"
	"testing"
)

func TestOnlyCommandsWithoutALayerWriteTheCache(t *testing.T) {
	eachMethod(t, func(t *testing.T, f *fixture) {
		f.Cache += ", with: marks"
		base := f.open()
		base.succeeds(`mkdir -p "$XDG_CACHE_HOME/old" && cd "$XDG_CACHE_HOME" && echo sound > tool && echo kept > old/file && chmod a-w tool`)
		installed := base.Layer("installed", nil)
		model, checks := base.on(base.Layer("model", installed)), base.on(base.Layer("checks", installed))
		base.on(installed).succeeds(`echo package > "$XDG_CACHE_HOME/new"`)

		const look = `cd "$XDG_CACHE_HOME"; echo $(cat tool new old/* 2>/dev/null)`
		model.succeeds(`cd "$XDG_CACHE_HOME" && chmod u+w tool && echo poisoned > tool && rm -r old new && mkdir old`)
		// Neither the cache's own path nor a hard link leads past the layer.
		model.run(`cd ` + quote(f.Cache) + `/xdg; ln -f old/file "$XDG_CACHE_HOME/link" && echo poisoned > "$XDG_CACHE_HOME/link"; echo poisoned > old/more; rm old/more; echo poisoned > tool`)
		model.prints(look, "poisoned")
		checks.prints(look, "sound package kept")
		base.prints(look, "sound kept")

		check(t, model.command.Layer.Discard())
		model.prints(look, "sound package kept")
		check(t, base.Close())
		if left, _ := os.ReadDir(f.Scratch); len(left) > 0 {
			t.Errorf("closing left %v", left)
		}
	})
}

func TestBubblewrapWithoutOverlaysCopiesTheCache(t *testing.T) {
	requireMode(t, ModeBubblewrap)
	f := newFixture(t, ModeBubblewrap)
	f.weaken = func(m *method) { m.Overlay = false }
	base := f.open()
	base.succeeds(`mkdir "$XDG_CACHE_HOME" && cd "$XDG_CACHE_HOME" && echo sound > tool && ln -s tool link && mkfifo pipe`)
	model := base.on(base.Layer("model", nil))
	model.prints(`cd "$XDG_CACHE_HOME" && echo poisoned > link && cat tool`, "poisoned")
	model.install().succeeds(`grep -r "^store-dir=${XDG_CACHE_HOME%/*}/" "$HOME"`)
	model.fails(`echo poisoned > ` + quote(f.Cache+"/xdg/tool"))
	base.prints(`cat "$XDG_CACHE_HOME/tool"`, "sound")
}

func TestOverlaysAreUsedWhereTheyWork(t *testing.T) {
	eachLinuxMode(t, func(t *testing.T, f *fixture) {
		if os.Getenv("CI") == "true" && !f.open().method.Overlay {
			t.Error("every layer would be a copy of the cache: run the tests where user namespaces may mount an overlay")
		}
	})
}

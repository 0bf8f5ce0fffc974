package toolbox

import (
	"os"
	"strings"
	"testing"
)

func searchWorkspace(t *testing.T) *workspace {
	w := newWorkspace(t, map[string]string{
		"main.go": "one\r\nTwo\r\nthree\r\nfour\r\nfive\r\ntwo\r\n", "src/a.go": "two\n", "src/deep/b.ts": "key " + madeUpSecret + "\n",
		"image.png": "two\x00", "node_modules/x/index.js": "two\n", "node_modules/x/.git/config": "two\n",
	})
	w.listed = append(w.listed, "deleted.go")
	return w
}

func TestGlob(t *testing.T) {
	w := searchWorkspace(t)
	w.answers("glob", object{"pattern": "*.go"}, "main.go\nsrc/a.go\n")
	w.answers("glob", object{"pattern": "./*.go"}, "main.go\n")
	w.answers("glob", object{"pattern": w.root + "/src/**/*.{go,ts}"}, "src/a.go\nsrc/deep/b.ts\n")
	w.answers("glob", object{"pattern": "deep/*", "paths": []string{"src/", "src"}}, "src/deep/b.ts\n")
	w.answers("glob", object{"pattern": "**/*.js", "paths": nil}, "No matches.\n")
	w.answers("glob", object{"pattern": "**", "paths": "node_modules/x"}, "node_modules/x/index.js\n")
	w.refuses("glob", object{"pattern": "[a"}, "not a valid glob")
	w.refuses("glob", object{"pattern": "*", "paths": "nowhere"}, "does not exist")
}

func TestGrep(t *testing.T) {
	w := searchWorkspace(t)
	for want, args := range map[string]object{
		"main.go\nsrc/a.go\n":              {"pattern": "^two$"},
		"main.go:2\nsrc/a.go:1\n":          {"pattern": "two", "-i": true, "output_mode": "count"},
		"src/a.go:two\n":                   {"pattern": "two", "glob": "!main.*", "output_mode": "content", "-n": false},
		"node_modules/x/index.js\n":        {"pattern": "two", "paths": "node_modules"},
		"main.go:2:Two\nmain.go:3:three\n": {"pattern": `Two\nthree\n`, "multiline": true, "output_mode": "content"},
		"1-one\nmain.go:2:Two\n3-three\n--\n5-five\nmain.go:6:two\n":             {"pattern": "[tT]wo", "paths": "main.go", "-C": 1},
		"main.go\n[Stopped after 1 lines; there are more. Narrow the search.]\n": {"pattern": "two", "head_limit": 1},
		"src/deep/b.ts:1:key [REDACTED]\n":                                       {"pattern": "key", "output_mode": "content"},
		"No matches.\n":                                                          {"pattern": "key made"},
	} {
		w.answers("grep", args, want)
	}
	w.refuses("grep", object{"pattern": "a(?=b)"}, "no lookaround")
	w.refuses("grep", object{"pattern": "two", "paths": "image.png"}, "binary")
}

func TestGrepSaysWhatItLeftOut(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"huge": "", "many": strings.Repeat("needle\n", 9000), "a.min.js": strings.Repeat("é", 9000) + "needle" + strings.Repeat("é", 9000),
	})
	w.must(os.Truncate(w.path("huge"), maxFileBytes+1))
	got, _ := w.call("grep", object{"pattern": "needle", "output_mode": "content"})
	for _, want := range []string{"éneedleé", "of a line of 36006]", "there are more", "16 MiB for a file: huge]"} {
		if !strings.Contains(got, want) {
			t.Errorf("the answer lacks %q", want)
		}
	}
}

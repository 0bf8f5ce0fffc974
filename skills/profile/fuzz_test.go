package profile

import "testing"

// FuzzManifests gives one text to each reader that no library provides.
func FuzzManifests(f *testing.F) {
	for _, seed := range []string{
		"-r requirements.txt\nrich[a]==1 ; os_name == 'x' \\\n  --hash=sha256:00 # why\n-e git+https://x.example/r#egg=Tool\n",
		"# yarn lockfile v1\n\"a@^1\", a@1:\n  version \"1.2.3\"\n\"@b/c@npm:2\":\n  version: 2.0.0\n",
		"plugins { id 'java' }\next.v = '1'\ndependencies {\n  api \"org.example:lib:$v\" /* why */\n  testImplementation(libs.junit)\n}\n",
		".PHONY: test\nA := b\ntest lint: build ## why\n\tpytest \\\n\t  -q\n",
		"[options]\ninstall_requires =\n  six\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := tree{"js/package.json": `{"dependencies": {"a": "^1"}}`, "py/test_a.py": "", "c/main.c": ""}
		for _, name := range []string{"py/requirements.txt", "py/setup.cfg", "py/Makefile", "js/yarn.lock", "jvm/build.gradle", "jvm/settings.gradle", "Makefile"} {
			files[name] = text
		}
		// A profile keys the baseline's cache and the skill, so it must not vary.
		same(t, files.scan(t), files.scan(t))
	})
}

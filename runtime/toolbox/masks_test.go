package toolbox

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/internal/mask"
)

const (
	stars  = "******"
	client = "def get(token):\n    send(\"Bearer %s\" % token)\n    return connect(user=user, password=password)\n"
	script = "pwd=$(pwd)\ncd /\n"
)

func TestMain(m *testing.M) {
	RunHelperIfAsked()
	os.Exit(m.Run())
}

// cliMasks is what the Copilot CLI 1.0.102 was seen to do to these texts.
var cliMasks = strings.NewReplacer(
	"Bearer %s", stars, "Bearer %v", stars, "pwd=$(pwd)", stars, "password=password)", stars, "password=[REDACTED]", stars,
	"password=\"a\n2. b\"", stars,
)

// masking is a workspace whose results reach the model through the CLI's mask.
type masking struct {
	*workspace
	req     agent.Request
	watcher *mask.Watcher
}

func newMasking(t *testing.T, files map[string]string) masking {
	w := newWorkspace(t, files)
	req, watcher := mask.Watch(agent.Request{Tools: append(w.tools, w.box.Codeact(w.tools, nil, func(string, json.RawMessage) {}))})
	w.tools = req.Tools
	return masking{w, req, watcher}
}

// see returns a call's result as the model is shown it.
func (m masking) see(tool string, args object) string {
	m.Helper()
	text, failed := m.call(tool, args)
	if failed {
		m.Errorf("%s %v: %s", tool, args, text)
	}
	m.must(m.req.Observe(agent.Event{Kind: agent.EventToolResult, Text: text}))
	m.watcher.Shown(cliMasks.Replace(text))
	return cliMasks.Replace(text)
}

func TestAWriteOfTheMaskIsRefused(t *testing.T) {
	copied := cliMasks.Replace(client)
	for name, c := range map[string]struct {
		tool string
		args object
	}{
		"the whole file":     {"create", object{"path": "client.py", "file_text": copied}},
		"under another name": {"create", object{"path": "new.py", "file_text": copied}},
		"adapted":            {"create", object{"path": "new.py", "file_text": `want = "******"`}},
		"beside an escape":   {"create", object{"path": "client.py", "file_text": "a = '[literal:******]'\n" + copied}},
		"in an edit":         {"edit", object{"path": "client.py", "old_str": "def get", "new_str": "send(\"******\")\ndef get"}},
		"one more in an edit": {"edit", object{
			"path": "client.py", "old_str": `send("******" % token)`, "new_str": "send(\"******\" % token)\n    print('******')",
		}},
		"by a program":     {"codeact", object{"code": `create("client.py", """` + copied + `""")`}},
		"by a heredoc":     {"bash", object{"command": "cat > client.py <<'E'\n" + copied + "E"}},
		"by sed":           {"bash", object{"command": `sed -i '2s/.*/send("\*\*\*\*\*\*")/' client.py`}},
		"by both together": {"codeact", object{"code": `bash("echo '******' > new.py")`}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMasking(t, map[string]string{"client.py": client})
			m.see("view", object{"path": "client.py"})
			m.refuses(c.tool, c.args, "write [literal:******]")
			m.holds("client.py", client)
			if _, err := os.Stat(m.path("new.py")); err == nil {
				t.Error("new.py was written")
			}
		})
	}
}

func TestAnEditKeepsWhatAMaskHides(t *testing.T) {
	const two = "f(a=\"Bearer %s\", b=\"Bearer %v\")\n"
	for name, c := range map[string]struct{ file, old, replacement, want string }{
		"inside a line":   {client, `send("******" % token)`, `post("******" % key)`, strings.Replace(client, `send("Bearer %s" % token)`, `post("Bearer %s" % key)`, 1)},
		"at a line's end": {client, "user=user, ******", "user=admin, ******", strings.Replace(client, "user=user", "user=admin", 1)},
		"a whole line":    {script, stars, "set -e\n" + stars, "set -e\n" + script},
		"CRLF":            {"pwd=$(pwd)\r\ncd /\r\n", stars + "\ncd /", stars + "\ncd ..", "pwd=$(pwd)\r\ncd ..\r\n"},
		"swapped":         {two, `a="******", b="******"`, `b="******", a="******"`, "f(b=\"Bearer %v\", a=\"Bearer %s\")\n"},
		"one dropped":     {two, `a="******", b="******"`, `b="******"`, "f(b=\"Bearer %v\")\n"},
		"repeated":        {script, stars + "\ncd /", stars + "\ncd /\n" + stars, script + "pwd=$(pwd)\n"},
		"replaced":        {script, stars, "here=$PWD", "here=$PWD\ncd /\n"},
		"beside a rule":   {stars + "\nx\n" + script, stars + "\nx\n" + stars, stars + "\ny\n" + stars, stars + "\ny\n" + script},
		"over two lines":  {"x password=\"a\nb\" y\n", "x ****** y", "x ****** z", "x password=\"a\nb\" z\n"},
		"over a secret":   {"a password=" + madeUpSecret + "\n", "a ******", "b ******", "b password=" + madeUpSecret + "\n"},
		"and an escape":   {script, stars, stars + "\necho '[literal:******]'", "pwd=$(pwd)\necho '******'\ncd /\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMasking(t, map[string]string{"f": c.file})
			m.see("view", object{"path": "f"})
			m.see("edit", object{"path": "f", "old_str": c.old, "new_str": c.replacement})
			m.holds("f", c.want)
		})
	}
}

func TestAnUnclearEditOfMasksIsRefused(t *testing.T) {
	const file = "a(\"Bearer %s\")\nb(\"Bearer %v\")\n"
	m := newMasking(t, map[string]string{"f": file})
	m.refuses("edit", object{"path": "f", "old_str": `a("******")`, "new_str": "x"}, "view the file and quote it exactly as shown")
	m.see("view", object{"path": "f"})
	m.refuses("edit", object{"path": "f", "old_str": `("******")`, "new_str": "x"}, "2 matches")
	m.refuses("edit", object{"path": "f", "old_str": cliMasks.Replace(file), "new_str": "c(\"******\")\nd(\"******\")\n"}, "on line 1, ****** stands for")
	m.holds("f", file)
}

func TestWantedAsterisksAreWritten(t *testing.T) {
	const page, banner = "# A\n\n******\n\ntext\n", "/**********\n * B\n **********/\n"
	m := newMasking(t, map[string]string{"client.py": client, "page.md": page, "about.md": "Write [literal:******].\n"})
	write := func(name, text, want string) {
		t.Helper()
		m.see("create", object{"path": name, "file_text": text})
		m.holds(name, want)
	}
	write("before-any-mask", `x = "******"`, `x = "******"`)
	m.see("view", object{"path": "client.py"})
	write("banner.c", banner, banner)
	write("escaped", `x = "[literal:******]"`, `x = "******"`)
	write("escaped", `y = "******"`, `y = "******"`)
	write("page.md", page+stars+"\n", page+stars+"\n")
	write("about.md", "Say [literal:******].\n", "Say [literal:******].\n")
	m.see("edit", object{"path": "about.md", "old_str": "Say [literal:******].", "new_str": "Use [literal:******]."})
	m.holds("about.md", "Use [literal:******].\n")
	m.see("bash", object{"command": "echo '[literal:******]' > echoed"})
	m.holds("echoed", stars+"\n")
	m.see("codeact", object{"code": `create("copy.md", view("page.md"))`})
	m.holds("copy.md", page+stars+"\n")
}

func TestRealAsterisksLetNoCopyThrough(t *testing.T) {
	const page = "# A\n\n******\n\ntext\n"
	m := newMasking(t, map[string]string{"client.py": client, "page.md": page, "run.md": page + script})
	m.see("view", object{"path": "client.py"})
	if got := m.see("view", object{"path": "page.md"}); !strings.Contains(got, "[In this result, ****** is real text: `3. ******`]\n1. # A") {
		t.Errorf("the model saw %q", got)
	}
	m.see("bash", object{"command": "cat > page.md <<'E'\n" + page + "more\nE"})
	m.holds("page.md", page+"more\n")
	m.refuses("create", object{"path": "new.py", "file_text": `x = send("******")`}, "hidden from you")
	m.refuses("create", object{"path": "client.py", "file_text": `header = "******"`}, "hidden from you")
	m.see("view", object{"path": "run.md"})
	m.refuses("create", object{"path": "run.md", "file_text": cliMasks.Replace(page + script)}, "on line 6,")
}

func TestARuntimeWithNoMaskWritesAsterisksAsGiven(t *testing.T) {
	w := newWorkspace(t, map[string]string{"f": client})
	w.call("view", object{"path": "f"})
	text := cliMasks.Replace(client) + "[literal:******]"
	w.answers("create", object{"path": "f", "file_text": text}, "Replaced f.")
	w.holds("f", text)
}

func TestTheRedactorsMarkerIsNotWrittenBack(t *testing.T) {
	const env = "key=" + madeUpSecret + "\n"
	for tool, args := range map[string]object{
		"view": {"path": "env"}, "grep": {"pattern": "key", "output_mode": "content"}, "bash": {"command": "cat env"},
	} {
		w := newWorkspace(t, map[string]string{"env": env})
		w.call(tool, args)
		w.refuses("create", object{"path": "moved", "file_text": "key=[REDACTED]\n"}, "write [literal:[REDACTED]]")
		w.refuses("bash", object{"command": "echo 'key=[REDACTED]' > moved"}, "not run")
		w.answers("create", object{"path": "doc", "file_text": "key=[literal:[REDACTED]]"}, "Created doc.")
		w.holds("doc", "key=[REDACTED]")
	}

	// These have seen the file only in a brief.
	w := newWorkspace(t, map[string]string{"env": env})
	w.refuses("bash", object{"command": "cat >env <<E\nkey=[REDACTED]\nE"}, "not run")
	w = newWorkspace(t, map[string]string{"env": env})
	w.answers("edit", object{"path": "env", "old_str": "key=[REDACTED]", "new_str": "export key=[REDACTED]"},
		"Edited env at line 1. Each mask in new_str was written as the real text that it hides.")
	w.holds("env", "export "+env)
	w.answers("edit", object{"path": "env", "old_str": "key=[REDACTED]", "new_str": "key=$KEY"},
		"Edited env at line 1. The hidden text that old_str quoted is gone, as new_str does not keep its mask.")
	w.holds("env", "export key=$KEY\n")
}

package naming

import (
	"os/exec"
	"path"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		string(DefaultBranch):    "factory/issue-7-v1 factory/issue-7-v2 factory/ factory/*-v*",
		"feature/{ Task }":       "feature/issue-7 feature/issue-7-v2 feature/ feature/*",
		"{task}/try-{version}":   "issue-7/try-1 issue-7/try-2  */try-*",
		"bots/ABC-12_{task}.bot": "bots/ABC-12_issue-7.bot bots/ABC-12_issue-7.bot-v2 bots/ABC-12_ bots/ABC-12_*.bot*",
	} {
		b, err := ParseBranch(" " + text + "\n")
		if got := strings.Join([]string{b.Name("issue-7", 1), b.Name("issue-7", 2), b.Prefix(), b.Filter()}, " "); got != want || err != nil {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	if name := Branch("").Name("issue-7", 3); name != "factory/issue-7-v3" || DefaultTask(name) != "issue-7" || DefaultTask("feature/issue-7-v3") != "" {
		t.Errorf("without a template, the name is %q", name)
	}
}

func TestBadTemplatesNameTheirFault(t *testing.T) {
	for text, want := range map[string]string{
		"feature":                           "must hold {task} once",
		"{task}/{task}":                     "must hold {task} once",
		"feature/{issue}":                   `unknown placeholder "{issue}": use {task}, {version}`,
		"{task}{version}":                   "needs a separator",
		"my feature/{task}":                 `gives the name "my feature/issue-1"`,
		"feature/{{task}}":                  "gives the name",
		"a//{task}":                         "gives the name",
		"-{task}":                           "gives the name",
		"{task}.lock":                       "gives the name",
		"it's/{task}":                       "gives the name",
		"refs/heads/{task}":                 "leave out refs/heads/",
		"factory/{task}":                    "the task's ledger",
		strings.Repeat("a", 100) + "{task}": "over the limit",
	} {
		if _, err := ParseBranch(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
	for text, want := range map[string]string{"{kind}: {title}": `unknown placeholder "{kind}"`, `{title}\n\n{body}`: "double quotes"} {
		if _, err := ParseMessage(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestMessages(t *testing.T) {
	const written = "#9 keeps {body}\n\nWhy.\n\nFactory-Run: x\n"
	for template, want := range map[Message]string{
		"":                          written,
		"{type}: {title}":           "fix: issue #9 keeps {body}\n",
		"Fixes: #{issue}\n\n{body}": "Fixes: #3\n\nWhy.\n\nFactory-Run: x\n",
	} {
		if got := template.Fill(Commit{Written: written, Kind: "bug", Issue: 3}); got != want {
			t.Errorf("%q gives %q", template, got)
		}
	}
}

func FuzzTemplates(f *testing.F) {
	for _, seed := range []string{string(DefaultBranch), "a.b/{TASK}", "{version}.{task}", "{task}.", "a..{task}", "{", "{type}: {title}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if message, err := ParseMessage(text); err == nil && !strings.HasSuffix(message.Fill(Commit{}), "\n") {
			t.Errorf("%q ends in no line break", message)
		}
		b, err := ParseBranch(text)
		if err != nil {
			return
		}
		if b.Name("a", 1) == b.Name("a", 2) {
			t.Errorf("%q gives one name twice", b)
		}
		for _, name := range []string{b.Name("a", 1), b.Name("issue-1", 12)} {
			matched, _ := path.Match(b.Filter(), name)
			if err := exec.Command("git", "check-ref-format", "refs/heads/"+name).Run(); err != nil || !matched || !strings.HasPrefix(name, b.Prefix()) {
				t.Errorf("%q gives %q, which git refuses (%v), or which its filter or its prefix misses", b, name, err)
			}
		}
	})
}

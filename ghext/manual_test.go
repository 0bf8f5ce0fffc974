package ghext

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "write docs/reference/commands.md")

func TestCommandsPageIsCurrent(t *testing.T) {
	const name = "../docs/reference/commands.md"
	root := new(app).rootCommand(Build{})
	var index, sections strings.Builder
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		if path := strings.TrimPrefix(cmd.CommandPath(), "gh factory "); !cmd.HasSubCommands() {
			fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", path, strings.ReplaceAll(path, " ", "-"), cmd.Short)
			parts := []string{cmd.UseLine(), strings.TrimSpace(cmd.Long), cmd.Example, strings.TrimRight(cmd.LocalFlags().FlagUsages(), "\n")}
			fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n```\n", path, regexp.MustCompile(`\n{3,}`).ReplaceAllString(strings.TrimSpace(strings.Join(parts, "\n\n")), "\n\n"))
		}
		for _, child := range cmd.Commands() {
			describe(child)
		}
	}
	describe(root)
	want := fmt.Sprintf("# Commands\n\n`make docs` writes this page from the code. [Getting started](../tutorial.md) has the conventions that all commands share.\n\n"+
		"| Command | |\n|---|---|\n%s\nEvery command also takes:\n\n```text\n%s```\n%s", &index, root.PersistentFlags().FlagUsages(), &sections)
	if *update {
		if err := os.WriteFile(name, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(name); string(got) != want {
		t.Errorf("%s is out of date: run make docs", name)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	parts, _ := filepath.Glob("../docs/*/*.md")
	pages = append(pages, parts...)
	link, heading, unsaid := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
	for _, page := range append(pages, "../README.md", "../cmd/gh-factory/testdata/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(target)
			found := err == nil && match[2] == ""
			content, _ := os.ReadFile(target) // A folder has no heading.
			for _, title := range heading.FindAllStringSubmatch(string(content), -1) {
				found = found || match[2] == strings.ReplaceAll(strings.ToLower(unsaid.ReplaceAllString(title[1], "")), " ", "-")
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}

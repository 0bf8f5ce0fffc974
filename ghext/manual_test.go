package ghext

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write docs/reference/commands.md")

func TestCommandsPageIsCurrent(t *testing.T) {
	const name = "../docs/reference/commands.md"
	want := commandsPage(new(app).rootCommand(Build{}))
	if *update {
		if err := os.WriteFile(name, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(name); string(got) != want {
		t.Errorf("%s is out of date: run make docs", name)
	}
}

// commandsPage has each command's help. A flag that three or more commands share is described once.
func commandsPage(root *cobra.Command) string {
	commands := leafCommands(root)
	shared := sharedFlags(commands)
	var index, sections strings.Builder
	for _, cmd := range commands {
		path := strings.TrimPrefix(cmd.CommandPath(), "gh factory ")
		fmt.Fprintf(&index, "- [`%s`](#%s): %s\n", path, strings.ReplaceAll(path, " ", "-"), cmd.Short)
		own, common := pflag.NewFlagSet(path, pflag.ContinueOnError), []string{}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if same := shared.Lookup(f.Name); same != nil && describe(same) == describe(f) {
				common = append(common, "`--"+f.Name+"`")
			} else {
				own.AddFlag(f)
			}
		})
		help := strings.Join([]string{cmd.UseLine(), strings.TrimSpace(strings.ReplaceAll(cmd.Long, runArgument, "")), cmd.Example, own.FlagUsages()}, "\n\n")
		fmt.Fprintf(&sections, "\n## %s\n\n```text\n%s\n```\n", path, regexp.MustCompile(`\n{3,}`).ReplaceAllString(strings.TrimSpace(help), "\n\n"))
		if len(common) > 0 {
			fmt.Fprintf(&sections, "\n[Shared flags](#shared-flags): %s\n", strings.Join(common, ", "))
		}
	}
	return fmt.Sprintf("# Commands\n\n`make docs` writes this page from the commands' help. See also [output and exit statuses](output.md).\n%s\n\n%s"+
		"\n## Shared flags\n\nEvery command takes these:\n\n```text\n%s```\n\nEach command's section says which of these it takes:\n\n```text\n%s```\n%s",
		strings.TrimSpace(runArgument), &index, root.PersistentFlags().FlagUsages(), shared.FlagUsages(), &sections)
}

func leafCommands(cmd *cobra.Command) (leaves []*cobra.Command) {
	if !cmd.HasSubCommands() {
		return []*cobra.Command{cmd}
	} else if cmd.Flags().Lookup("json") != nil {
		leaves = append(leaves, cmd) // It does work of its own.
	}
	for _, child := range cmd.Commands() {
		leaves = append(leaves, leafCommands(child)...)
	}
	return leaves
}

func describe(f *pflag.Flag) string { return fmt.Sprintln(f.Name, f.Shorthand, f.DefValue, f.Usage) }

// sharedFlags has the commonest meaning of each flag, if three or more commands give it that meaning.
func sharedFlags(commands []*cobra.Command) *pflag.FlagSet {
	uses := map[string][]*pflag.Flag{}
	for _, cmd := range commands {
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { uses[describe(f)] = append(uses[describe(f)], f) })
	}
	meanings := slices.Sorted(maps.Keys(uses))
	slices.SortStableFunc(meanings, func(a, b string) int { return len(uses[b]) - len(uses[a]) })
	shared := pflag.NewFlagSet("shared", pflag.ContinueOnError)
	for _, meaning := range meanings {
		if f := uses[meaning][0]; len(uses[meaning]) >= 3 && !f.Hidden && shared.Lookup(f.Name) == nil {
			shared.AddFlag(f)
		}
	}
	return shared
}

// Most examples need an account, so no test can run them.
func TestTheManualNamesOnlyRealCommandsAndFlags(t *testing.T) {
	root := new(app).rootCommand(Build{})
	example, flagName := regexp.MustCompile("gh factory ([a-z][^`|#)\n]*)"), regexp.MustCompile(` --([a-z-]+)`)
	found := 0
	for _, pattern := range []string{"../README.md", "../docs/*.md", "../docs/*/*.md"} {
		pages, _ := filepath.Glob(pattern)
		for _, page := range pages {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range example.FindAllStringSubmatch(string(text), -1) {
				found++
				cmd, rest, err := root.Find(strings.Fields(match[1]))
				if err != nil || !slices.Contains(leafCommands(root), cmd) && len(rest) > 0 {
					t.Errorf("%s: %q is no command", page, match[0])
					continue
				}
				for _, name := range flagName.FindAllStringSubmatch(match[1], -1) {
					if name[1] != "help" && cmd.Flag(name[1]) == nil {
						t.Errorf("%s: %q has no flag --%s", page, match[0], name[1])
					}
				}
			}
		}
	}
	if found == 0 {
		t.Error("no page has an example, so this test no longer knows where to look")
	}
}

package taskfile

import (
	"strings"
	"testing"
)

func FuzzTask(f *testing.F) {
	for _, seed := range []string{"# Fix it\n\nNow.\n", "---\na: b\n---\n<!-- c -->\nFix\n===\n\tcode", "\xff\xfeF\x00", "\x1b[32m## C# ##\x1b[0m\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		task, err := readAndTidy(text)
		if err != nil {
			return
		}
		if task.Title == "" || strings.Contains(task.Title, "\n") || strings.Contains(task.Description, "\r") || CheckText("task", task.Title+task.Description) != nil {
			t.Errorf("got %q and %q", task.Title, task.Description)
		}
	})
}

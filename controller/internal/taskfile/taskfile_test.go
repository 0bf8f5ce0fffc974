package taskfile

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"gh-factory/controller/record"
)

func readAndTidy(text string) (record.Task, error) {
	task, err := Read(strings.NewReader(text))
	if err != nil {
		return task, err
	}
	return Tidy(task)
}

func TestATaskFileAsPeopleSaveIt(t *testing.T) {
	const title, description = "Fix the café’s C# 🧾", "\tcode\n\n## Steps\n- one"
	const clean = "# " + title + "\n\n" + description + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":          clean,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":            "\uFEFF" + clean,
		"UTF-16":         utf16,
		"blank lines":    "\n \n" + clean + "\n\n",
		"no heading":     title + "\n" + description,
		"underlined":     title + "\n=====\n\n" + description,
		"closed heading": "## " + title + " ##\n" + description,
		"no-break space": "#\u00a0" + title + "\u00a0\n" + description,
		"colours":        "\x1b[32m# " + title + "\x1b[0m\n" + description,
		"written by us":  string(Render(record.Task{Title: title, Description: description})),
	} {
		if got, err := readAndTidy(text); err != nil || got.Title != title || got.Description != description {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestFrontMatterAndCommentsAreNoTitleAndAreKept(t *testing.T) {
	got, err := readAndTidy("---\nlabels: bug\n---\n<!-- Say what\nhappened -->\n# Fix it\nNow.\n")
	if err != nil || got.Title != "Fix it" || !strings.Contains(got.Description, "labels: bug") || !strings.HasSuffix(got.Description, "Now.") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestABadTaskNamesItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                "empty",
		"#\n\n---\n":                      "empty",
		"caf\xe9":                         "UTF-8",
		"F\x00i\x00x\x00":                 "UTF-8",
		strings.Repeat("x", 256<<10+1):    "256 KiB",
		strings.Repeat("é\n", 10*256<<10): "256 KiB",
	} {
		if _, err := readAndTidy(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: got %v, want %q", text, err, cause)
		}
	}
}

func TestATaskAtTheLimitCanBeStartedAgain(t *testing.T) {
	task := record.Task{Title: "T", Description: strings.Repeat("x", MaxBytes-1)}
	got, err := Read(bytes.NewReader(Render(task)))
	if err == nil {
		got, err = Tidy(got)
	}
	if err != nil || got.Description != task.Description {
		t.Errorf("got %d bytes, %v", len(got.Description), err)
	}
}

func TestALongLineGetsAShortTitle(t *testing.T) {
	for line, want := range map[string]string{
		strings.Repeat("x", 120): strings.Repeat("x", 120),
		strings.Repeat("é", 121): strings.Repeat("é", 72) + "…",
		"Some of the pages are, e.g. A4, lost. " + strings.Repeat("Z", 200): "Some of the pages are, e.g. A4, lost",
		strings.Repeat("word, ", 30) + "end":                                strings.Repeat("word, ", 11) + "word…",
	} {
		task, err := readAndTidy(line)
		again, _ := readAndTidy(string(Render(task)))
		if err != nil || task.Title != want || !strings.Contains(task.Title+task.Description, line) || again.Title != want || again.Description != task.Description {
			t.Errorf("got %+v, then %+v, with %v", task, again, err)
		}
	}
}

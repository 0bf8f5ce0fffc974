// Package page writes what gh-factory posts on GitHub. Text from models, issues and logs stays text.
package page

import (
	"embed"
	"regexp"
	"strings"
	"text/template"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/record"
)

//go:embed *.tmpl
var files embed.FS

// maxCharacters is the most that GitHub takes in a description or a comment.
const maxCharacters = 65536

// detail says how much of each thing a page holds.
type detail struct {
	logs                    bool
	prose, line, listLength int
}

func fullDetail() detail  { return detail{logs: true, prose: 20000, line: 2000, listLength: 100} }
func leastDetail() detail { return detail{prose: 2000, line: 200, listLength: 10} }

func render[Data any](name string, data Data, d detail) (string, error) {
	templates, err := template.New("").Funcs(template.FuncMap{
		"prose":   func(s string) string { return markdown.Prose(clip(s, d.prose)) },
		"line":    func(s string) string { return markdown.Line(clip(s, d.line)) },
		"code":    func(s string) string { return markdown.Code(markdown.Inert(clip(s, d.line))) },
		"cell":    func(s string) string { return markdown.CodeCell(markdown.Inert(clip(s, d.line))) },
		"log":     func(s string) string { return markdown.Fence(markdown.Inert(logTail(s))) },
		"fence":   markdown.Fence,
		"words":   func(s string) string { return cellPipe.ReplaceAllString(markdown.Line(clip(s, d.line)), `\|`) },
		"capital": func(s string) string { return strings.ToUpper(s[:min(len(s), 1)]) + s[min(len(s), 1):] },
		"logs":    func() bool { return d.logs },
		"fits":    func(index int) bool { return index < d.listLength },
		"more":    func(length int) int { return max(length-d.listLength, 0) },
		"usage":   record.DescribeUsage, "count": text.Pluralize,
	}).ParseFS(files, "*.tmpl")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = templates.ExecuteTemplate(&out, name, data)
	return strings.TrimSpace(out.String()), err
}

var cellPipe = regexp.MustCompile(`\\?\|`)

func clip(s string, most int) string {
	if runes := []rune(s); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return s
}

// logTail also breaks what could pass for one of the description's marks.
func logTail(log string) string {
	const most = 40
	lines := strings.Split(strings.TrimSpace(log), "\n")
	return strings.ReplaceAll(strings.Join(lines[max(len(lines)-most, 0):], "\n"), "<!--", "< !--")
}

// Title is a pull request's.
func Title(title string) string {
	const most = 255
	return clip(markdown.Plain(markdown.OneLine(title)), most)
}

// Proof is the evidence's table.
func Proof(proof *record.Proof) (string, error) { return render("proof", proof, fullDetail()) }

// Verified says whether a claim holds.
func Verified(proof *record.Proof, problems []string) (string, error) {
	return render("verified", struct {
		Proof    *record.Proof
		Problems []string
	}{proof, problems}, fullDetail())
}

// Answer is a reply to a request.
type Answer struct {
	// Commit is empty when nothing was pushed, and Quoted is the address of a request that has no thread.
	Text, Commit, Quoted string
	// Declined is set when nothing was changed for this request, and Offered when the revision is only a patch.
	Declined, Offered bool
}

// Reply words an answer.
func Reply(answer Answer) (string, error) { return render("reply.md.tmpl", answer, fullDetail()) }

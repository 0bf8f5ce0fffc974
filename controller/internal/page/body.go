package page

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// Facts are what a description tells.
type Facts struct {
	*record.Run
	Spec *role.Specification
	// Total covers all the task's runs.
	Total record.Tally
}

// Closes is the issue as the pull request's repository names it, or empty.
func (f Facts) Closes() string {
	issue := f.Task.Issue
	if issue == nil {
		return ""
	}
	_, name, _ := strings.Cut(issue.Repository, "/")
	if strings.EqualFold(issue.Repository, f.Publishing.Repository) {
		name = ""
	}
	return fmt.Sprintf("%s#%d", name, issue.Number)
}

// SharedFamily is the reviewer's family if one of its models also wrote the change, or else empty.
func (f Facts) SharedFamily(reviewer string) string {
	models := f.Settings.Models
	for _, used := range f.Total.Models {
		if name, model, _ := strings.Cut(used, " "); f.Runtime != record.RuntimeFake && role.Authors(name) && models.FamilyOf(model) == models.FamilyOf(reviewer) {
			return models.FamilyOf(reviewer)
		}
	}
	return ""
}

// Body puts the proof, the summary and the evidence into frame, which is the repository's
// template or the description as it stands. All else in the frame is kept.
func Body(facts Facts, frame string) (string, error) {
	noLogs := fullDetail()
	noLogs.logs = false
	frame = strings.ReplaceAll(frame, "\r\n", "\n")
	for _, try := range []struct {
		detail
		frame string
	}{{fullDetail(), frame}, {noLogs, frame}, {leastDetail(), frame}, {leastDetail(), ""}} {
		summary, summaryErr := render("summary", facts, try.detail)
		evidence, evidenceErr := render("evidence", facts, try.detail)
		proof, proofErr := render("proof", facts.Proof, try.detail)
		if err := cmp.Or(summaryErr, evidenceErr, proofErr); err != nil {
			return "", err
		}
		body := place(try.frame, "summary", summary, summaryHeading, 0)
		if body = place(body, "evidence", evidence, evidenceHeading, len(body)); proof != "" {
			body = place(body, "proof", proof, nil, 0)
		}
		if body = strings.TrimSpace(body); utf8.RuneCountInString(body) <= maxCharacters {
			return body, nil
		}
	}
	return "", errors.New("the pull request's description does not fit GitHub's limit")
}

var (
	summaryHeading  = regexp.MustCompile(`(?i)summary|description|overview|\bwhat\b|purpose|motivation|proposed changes|^changes\b`)
	evidenceHeading = regexp.MustCompile(`(?i)\btest|verif|validat`)
)

// place replaces the named block. A new one goes under the first heading that asks for it, or else at fallback.
func place(frame, name, content string, asks *regexp.Regexp, fallback int) string {
	start, end := "<!-- gh-factory:"+name+" -->", "<!-- /gh-factory:"+name+" -->"
	block := start + "\n" + content + "\n\n" + end
	if old := regexp.MustCompile(`(?ms)^` + start + `$.*?^` + end + `$`).FindStringIndex(frame); old != nil {
		return frame[:old[0]] + block + frame[old[1]:]
	}
	headings := markdown.Headings(frame)
	if i := slices.IndexFunc(headings, func(h markdown.Heading) bool { return asks != nil && asks.MatchString(h.Text) }); i >= 0 {
		fallback = headings[i].End
	}
	return strings.TrimRight(frame[:fallback], "\n") + "\n\n" + block + "\n\n" + strings.TrimLeft(frame[fallback:], "\n")
}

// TemplateFolders are where GitHub looks for a pull request template, in its order.
func TemplateFolders() []string { return []string{".github", ".", "docs"} }

// FindTemplate picks the template among the files of those folders, or returns "".
func FindTemplate(files []string) string {
	for _, folder := range TemplateFolders() {
		name := regexp.MustCompile(`(?i)^` + regexp.QuoteMeta(strings.TrimPrefix(folder+"/", "./")) + `pull_request_template(\.md|\.txt)?$`)
		// A folder of that name holds a choice of templates, and reads as empty.
		matches := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !name.MatchString(file) })
		if len(matches) > 0 {
			return slices.MaxFunc(matches, func(a, b string) int { return len(a) - len(b) })
		}
	}
	return ""
}

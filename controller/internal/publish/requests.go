package publish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/markdown"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

func visible(written string) string {
	return strings.TrimSpace(markdown.Visible(taskfile.UnixLines(written)))
}

// reviewFeedback is what writers asked for, as they see it on the page.
func reviewFeedback(requests []forge.Request) []record.Feedback {
	const hunkLines = 8
	var all []record.Feedback
	for i, request := range requests {
		f := record.Feedback{
			ID: fmt.Sprint("R", i+1), Path: request.Path, Line: request.Line, About: describePlace(request.Place), URL: request.URL,
			Thread: request.Thread, Comment: request.Last().ID, Conversation: request.Conversation,
		}
		if request.StartLine < request.Line {
			f.FirstLine = request.StartLine
		}
		var parts []string
		if lines := strings.Split(request.Hunk, "\n"); request.Hunk != "" {
			covered := request.OriginalLine - cmp.Or(request.OriginalStartLine, request.OriginalLine)
			parts = append(parts, strings.Join(lines[max(len(lines)-hunkLines-max(covered, 0), 0):], "\n"))
		}
		for _, comment := range request.Comments {
			if comment.Untrusted {
				parts = append(parts, comment.Author+" has no write access, so this remark is untrusted. It counts only as far as a writer takes it up:\n"+markdown.Quote(visible(comment.Text)))
			} else {
				parts = append(parts, comment.Author+" wrote:\n"+visible(comment.Text))
			}
		}
		f.Text = strings.Join(parts, "\n\n")
		all = append(all, f)
	}
	return all
}

// describePlace is empty for lines that the branch still has.
func describePlace(at forge.Place) string {
	var facts []string
	if at.SubjectType == "FILE" {
		facts = append(facts, "about the whole file")
	} else if at.DiffSide == "LEFT" {
		facts = append(facts, "about lines of the base, which the change removed or replaced")
	}
	if at.IsOutdated && at.OriginalLine > 0 {
		was := record.Feedback{Path: at.Path, FirstLine: at.OriginalStartLine, Line: at.OriginalLine}
		facts = append(facts, fmt.Sprintf("outdated: it was about %s in commit %.12s, and those lines have changed since", was.Place(), at.Commit))
	}
	return strings.Join(facts, "; ")
}

// tellLeftOut names what was said, and is in no request.
func tellLeftOut(t *target.Resolved, run *record.Run, review forge.Review) {
	if review.Strangers > 0 {
		t.LeaveOut(&run.Task, text.Pluralize(review.Strangers, "comment")+" by bots or by people without write access, to which no writer has replied or linked since its last edit")
	}
	if review.Chatter > 0 {
		t.LeaveOut(&run.Task, text.Pluralize(review.Chatter, "comment")+" of mere thanks or approval")
	}
}

// noteSuggestions marks the feedback whose suggested change can be put in the place of its lines: a writer's
// last word, with one block, on lines that the branch still has as GitHub shows them, and that no other suggestion covers.
func noteSuggestions(ctx context.Context, t *target.Resolved, p *record.Publishing, requests []forge.Request) {
	const limit = 8 << 20
	for i, request := range requests {
		f, blocks := &p.Feedback[i], markdown.Suggestions(visible(request.Last().Text))
		if len(blocks) == 0 || f.Thread == 0 {
			continue
		}
		content, _ := t.Clone.ReadFile(ctx, p.Head, f.Path, limit) // One that cannot be read has none of the lines.
		lines := slices.Collect(strings.Lines(string(content)))
		shown := request.Hunk[strings.LastIndexByte(strings.TrimSuffix(request.Hunk, "\n\\ No newline at end of file"), '\n')+1:]
		shown, _, _ = strings.Cut(shown, "\n")
		overlaps := slices.ContainsFunc(p.Feedback[:i], func(other record.Feedback) bool {
			return other.Suggested != nil && other.Path == f.Path && firstLine(other) <= f.Line && firstLine(*f) <= other.Line
		})
		if len(blocks) > 1 || f.About != "" || overlaps || f.Line < 1 || f.Line > len(lines) || shown == "" || bare(shown[1:]) != bare(lines[f.Line-1]) {
			t.Warnings = append(t.Warnings, "the suggestion at "+f.URL+" is left to the implementer, as its lines have changed or another suggestion covers them")
			continue
		}
		f.Suggested = &blocks[0]
	}
}

func firstLine(f record.Feedback) int { return cmp.Or(f.FirstLine, f.Line) }

func bare(line string) string { return strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n") }

// withSuggestions works from the bottom up, so that no suggestion moves another's lines.
func (pub *Publisher) withSuggestions(ctx context.Context, tree string) (_ string, err error) {
	for _, f := range slices.SortedFunc(slices.Values(pub.run.Publishing.Feedback), func(a, b record.Feedback) int { return b.Line - a.Line }) {
		if f.Suggested != nil && err == nil {
			tree, err = pub.target.Staging.Edit(ctx, tree, f.Path, func(content string) string { return replaceLines(content, firstLine(f), f.Line, *f.Suggested) })
		}
	}
	return tree, err
}

// replaceLines keeps the file's line ends, its byte order mark, and its lack of a last line end.
func replaceLines(content string, first, last int, suggested string) string {
	text := strings.TrimPrefix(content, "\ufeff")
	lines := slices.Collect(strings.Lines(text))
	if !strings.HasSuffix(lines[last-1], "\n") {
		suggested = strings.TrimSuffix(suggested, "\n")
	}
	if strings.HasSuffix(lines[first-1], "\r\n") || strings.HasSuffix(lines[0], "\r\n") {
		suggested = strings.ReplaceAll(suggested, "\n", "\r\n")
	}
	return content[:len(content)-len(text)] + strings.Join(slices.Replace(lines, first-1, last, suggested), "")
}

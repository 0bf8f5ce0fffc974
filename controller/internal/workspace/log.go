package workspace

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Logged is a commit, with the files in which it differs from its first parent.
type Logged struct {
	Hash string
	// Parent is empty for the first commit that the clone has.
	Parent   string
	Authored time.Time
	Message  string
	Files    []string
}

// Log follows first parents from a commit, so that a merged branch is one change. It reads only as far as it is asked to.
func (c *Clone) Log(ctx context.Context, from string) iter.Seq2[Logged, error] {
	return func(yield func(Logged, error) bool) {
		const firstPage, largestPage = 100, 10_000
		for size := firstPage; from != ""; size = min(4*size, largestPage) {
			page, err := c.logPage(ctx, from, size)
			if from = ""; err != nil {
				yield(Logged{}, err)
			}
			for _, commit := range page {
				if from = commit.Parent; !yield(commit, nil) {
					return
				}
			}
		}
	}
}

// Describe is Log for one commit.
func (c *Clone) Describe(ctx context.Context, commit string) (found Logged, _ error) {
	page, err := c.logPage(ctx, commit, 1)
	if len(page) > 0 {
		found = page[0]
	}
	return found, err
}

// MergedBy lists the commits that a merge brought in, oldest first and without their files. Any other commit has none.
func (c *Clone) MergedBy(ctx context.Context, merge Logged) ([]Logged, error) {
	commits, err := c.log(ctx, merge.Parent+".."+merge.Hash, "--no-merges", "--reverse")
	return slices.DeleteFunc(commits, func(commit Logged) bool { return commit.Hash == merge.Hash }), err
}

func (c *Clone) logPage(ctx context.Context, from string, size int) ([]Logged, error) {
	return c.log(ctx, from, "--first-parent", "--diff-merges=first-parent", "--name-only", "--no-renames", "--max-count="+strconv.Itoa(size))
}

func (c *Clone) log(ctx context.Context, revisions string, options ...string) ([]Logged, error) {
	always := []string{"log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%x00%H,%at,%P%n%B"}
	out, err := c.git.text(ctx, slices.Concat(always, options, []string{"--end-of-options", revisions, "--"})...)
	if err != nil {
		return nil, err
	}
	return parseLog(out), nil
}

// parseLog knows a commit by the empty field before it, which no file's name can be.
func parseLog(out string) (commits []Logged) {
	starts := false
	for field := range strings.SplitSeq(out, "\x00") {
		switch {
		case field == "":
		case starts:
			header, message, _ := strings.Cut(field, "\n")
			words := append(strings.Split(header, ","), "", "")
			parent, _, _ := strings.Cut(words[2], " ")
			seconds, _ := strconv.ParseInt(words[1], 10, 64) // Git prints none for a date that it cannot read.
			commits = append(commits, Logged{Hash: words[0], Authored: time.Unix(seconds, 0), Parent: parent, Message: message})
		case len(commits) > 0:
			commit := &commits[len(commits)-1]
			if commit.Files == nil {
				field = strings.TrimPrefix(field, "\n")
			}
			commit.Files = append(commit.Files, field)
		}
		starts = field == ""
	}
	return commits
}

// IsAncestor reports whether commit is tip, or is in its history.
func (c *Clone) IsAncestor(ctx context.Context, commit, tip string) bool {
	return c.git.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip) == nil
}

// TreeOf returns a commit's tree.
func (c *Clone) TreeOf(ctx context.Context, commit string) (string, error) {
	if err := c.requireFiles(ctx, commit); err != nil {
		return "", err
	}
	return c.git.treeOf(ctx, commit)
}

package workspace

import (
	"context"
	"fmt"
	"slices"
)

// Need is the oldest git that can do a job.
type Need struct {
	major, minor int
	job          string
}

// ToRun is for rev-parse --path-format, and for settings that are given by environment.
func ToRun() Need { return Need{2, 31, "gh-factory"} }

// ToPublish is for merge-tree --write-tree.
func ToPublish() Need { return Need{2, 38, "publishing, which may have to merge a moved base,"} }

// GitVersion returns what git --version prints, and fails when that is older than the need.
func GitVersion(ctx context.Context, environ []string, need Need) (string, error) {
	g, err := userGit("", environ)
	if err != nil {
		return "", err
	}
	printed, err := g.text(ctx, "--version")
	if err != nil {
		return "", err
	}
	return printed, need.check(printed)
}

func (n Need) check(printed string) error {
	var major, minor int
	if _, err := fmt.Sscanf(printed, "git version %d.%d", &major, &minor); err != nil {
		return fmt.Errorf("git --version printed %.80q, which names no version: put git %d.%d or later first on PATH", printed, n.major, n.minor)
	}
	if slices.Compare([]int{major, minor}, []int{n.major, n.minor}) < 0 {
		return fmt.Errorf("this is %s, and %s needs %d.%d or later: install a newer git", printed, n.job, n.major, n.minor)
	}
	return nil
}

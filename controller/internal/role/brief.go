package role

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/excerpt"
	"gh-factory/controller/record"
	"gh-factory/skills/profile"
)

// Brief is all that the controller knows. Each role's NAME.md picks its part.
type Brief struct {
	Profile      profile.Profile
	Commands     config.Commands
	FileMap      string
	Instructions []File
	Baseline     *record.CheckRun
	Task         record.Task

	Triage   *Assessment
	Spec     *Specification
	Research *Research
	Plan     *Plan
	// Found are the files that earlier roles pointed to or read.
	Found []Found

	// Previous is the latest attempt: the one to repair, to plan again for, or to judge.
	Previous *record.Attempt
	// Diff is the whole change, or empty when it is only to be had through view_diff.
	Diff string
	// RepairDiff is what changed since the last review, when that fits.
	RepairDiff string
	TestReport *TestReport
	Findings   []record.Finding
	Dismissed  []record.Finding
	// Withdrawn are the tester's own findings that asked for too much.
	Withdrawn  []record.Finding
	Round      int
	CanInstall bool
	// Feedback is what CI and people said on the pull request, and Conflicts the files in which the change met others' commits.
	Feedback  []record.Feedback
	Conflicts []string
	// Guest is set on a person's pull request.
	Guest       *record.Guest
	Attachments []Attachment
	// Guidance is set only for the roles of the polish attempt, and Study only for the skill researcher.
	Guidance string
	Study    *Study
	// ReadTest fails for a file that the tester may not hand in.
	ReadTest func(file string) ([]byte, error)
	// ForPerson is set when a person edits the plan.
	ForPerson bool
	// Account and Question are the explainer's: a run's record, and what was asked about it.
	Account, Question string
}

// File is a file's text, as a role is shown it.
type File struct{ Path, Text string }

// Attachment is one of the task's. Data is the image, if the role is shown that, and Text the whole text, of which the brief has Excerpt.
type Attachment struct {
	record.Attachment
	Name, Text, Excerpt string
	Data                []byte
}

// Found is a file of so many Lines, with the Parts of it that matter and fit.
type Found struct {
	Path  string
	Lines int
	Parts []excerpt.Part
}

// FileMap lists the paths by folder. When that would be long it lists folders
// with their counts instead, as deep as fits.
func FileMap(paths []string) string {
	const budget, deepest = 2 << 10, 4
	if len(paths) < budget {
		if listing := listFiles(paths); len(listing) <= budget {
			return listing
		}
	}
	for depth := deepest; ; depth-- {
		if listing := countFolders(paths, depth); len(listing) <= budget {
			return listing
		} else if depth == 1 {
			return listing[:strings.LastIndexByte(listing[:budget], '\n')+1] + "(more folders follow; use glob)\n"
		}
	}
}

func listFiles(paths []string) string {
	names := map[string][]string{}
	for _, file := range paths {
		dir, name := path.Split(file)
		names[dir] = append(names[dir], name)
	}
	var out strings.Builder
	for _, dir := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintf(&out, "%s: %s\n", cmp.Or(dir, "./"), strings.Join(names[dir], ", "))
	}
	return out.String()
}

func countFolders(paths []string, depth int) string {
	counts := map[string]int{}
	for _, file := range paths {
		parts := strings.SplitN(file, "/", depth+1)
		counts[strings.Join(parts[:len(parts)-1], "/")]++
	}
	var out strings.Builder
	for _, dir := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&out, "%s/ (files: %d)\n", cmp.Or(dir, "."), counts[dir])
	}
	return out.String()
}

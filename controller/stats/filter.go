package stats

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"gh-factory/controller/record"
)

// Filter chooses runs by where and when they started. Its zero value chooses all.
type Filter struct {
	// Rehearsals makes the outcomes and rates those of rehearsals, in place of real runs.
	Rehearsals   bool
	name, path   string
	since, until time.Time
}

// NewFilter takes a path, OWNER/REPO or a name, and two dates, times or ages. Each may be empty.
func NewFilter(repo, since, until string, now time.Time) (Filter, error) {
	f := Filter{name: repo}
	if _, err := os.Stat(filepath.Join(repo, ".git")); repo != "" && err == nil || strings.HasPrefix(repo, ".") || filepath.IsAbs(repo) {
		f.path, _ = filepath.Abs(repo) // Without it, the name serves.
		if resolved, err := filepath.EvalSymlinks(f.path); err == nil {
			f.path = resolved
		}
	}
	var sinceErr, untilErr error
	f.since, sinceErr = parseMoment("since", since, 0, now)
	f.until, untilErr = parseMoment("until", until, 1, now)
	if until != "" && untilErr == nil && !f.since.Before(f.until) {
		untilErr = fmt.Errorf("since %q is not before until %q", since, until)
	}
	return f, errors.Join(sinceErr, untilErr)
}

// parseMoment moves a date on by days, so that it can stand for its own end.
func parseMoment(name, text string, days int, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if date, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return date.AddDate(0, 0, days), nil
	}
	if moment, err := time.Parse(time.RFC3339, text); err == nil {
		return moment, nil
	}
	if count, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(count)), nil
	}
	if age, err := time.ParseDuration(text); err == nil && age > 0 {
		return now.Add(-age), nil
	}
	return time.Time{}, fmt.Errorf("%s %q is not a date (2026-01-31), a time (2026-01-31T09:00:00Z) or an age (7d, 12h)", name, text)
}

func (f Filter) matches(run *record.Summary) bool {
	if run.CreatedAt.Before(f.since) || !f.until.IsZero() && !run.CreatedAt.Before(f.until) {
		return false
	}
	const separator = string(filepath.Separator)
	return f.name == "" || f.path != "" && strings.HasPrefix(f.path+separator, run.Clone+separator) ||
		strings.HasSuffix(strings.ToLower("/"+run.Remote), strings.ToLower("/"+f.name)) || f.name == filepath.Base(run.Clone)
}

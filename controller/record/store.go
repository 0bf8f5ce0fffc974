package record

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The files of a run's folder.
const (
	RunFile     = "run.json"
	journalFile = "events.jsonl"
	PatchFile   = "patch.diff"
	ReportFile  = "report.md"
	ProfileFile = "repository-profile.json"
	TaskFile    = "task.md"
	PlanFile    = "plan.md"
)

// Latest stands for the newest run wherever an id is expected.
const Latest = "last"

// Store is the runs of one data folder.
type Store struct{ dir string }

// NewStore touches nothing on disk.
func NewStore(dataDir string) Store { return Store{dir: filepath.Join(dataDir, "runs")} }

// QuestionsOf is where the conversations about a run are kept, each as a run of its own.
func QuestionsOf(run *Run) Store { return Store{dir: filepath.Join(run.Dir, "questions")} }

// NewID returns an id that sorts by time, to the millisecond.
func NewID(now time.Time) string {
	now = now.UTC()
	return fmt.Sprintf("%s-%03d%s", now.Format("20060102-150405"), now.Nanosecond()/1e6, strings.ToLower(rand.Text()[:4]))
}

var idPattern = regexp.MustCompile(`^\d{8}-\d{6}-\d{3}[a-z0-9]{4}$`)

// IsID reports whether text is a whole id.
func IsID(text string) bool { return idPattern.MatchString(text) }

// names lists the store's entries, newest first, without looking at any of them.
func (s Store) names() ([]string, error) {
	var names []string
	dir, err := os.Open(s.dir)
	if err == nil {
		defer dir.Close()
		names, err = dir.Readdirnames(0)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the runs: %w", err)
	}
	slices.Sort(names)
	slices.Reverse(names)
	return names, nil
}

// absent reports whether looking for a record showed a stray entry, or a run that has yet to start.
func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

func (s Store) stat(id string) (fs.FileInfo, error) {
	return os.Lstat(filepath.Join(s.dir, id, RunFile))
}

func (s Store) lacks(id string) bool {
	_, err := s.stat(id)
	return absent(err)
}

// IDs lists the runs, newest first. It looks into every folder, which Newest and Find do not.
func (s Store) IDs() ([]string, error) {
	names, err := s.names()
	return slices.DeleteFunc(names, s.lacks), err
}

// Newest reads records until it has limit runs, or all for 0. Each that it cannot read on the way gives an error.
func (s Store) Newest(limit uint) (runs []*Run, unreadable []error, err error) {
	names, err := s.names()
	for _, id := range names {
		if run, err := s.Load(id); err == nil {
			if runs = append(runs, run); uint(len(runs)) == limit {
				break
			}
		} else if !s.lacks(id) {
			unreadable = append(unreadable, err)
		}
	}
	return runs, unreadable, err
}

// Find returns the one run that ref names: its id, the start or end of its id, or Latest.
func (s Store) Find(ref string) (string, error) {
	if IsID(ref) && !s.lacks(ref) {
		return ref, nil
	}
	ids, err := s.names()
	if err != nil {
		return "", err
	}
	if ref == Latest {
		if i := slices.IndexFunc(ids, func(id string) bool { return !s.lacks(id) }); i >= 0 {
			return ids[i], nil
		}
	}
	ids = slices.DeleteFunc(ids, func(id string) bool {
		return ref == "" || !strings.HasPrefix(id, ref) && !strings.HasSuffix(id, ref) || s.lacks(id)
	})
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("no run %q in %s: see gh factory list, or give --data-dir", ref, s.dir)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%q matches %d runs: give more of the id", ref, len(ids))
}

// Load reads a record. One that is damaged or of a newer format is reported and left as it is.
func (s Store) Load(id string) (*Run, error) {
	path := filepath.Join(s.dir, id, RunFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read run %s: %w", id, err)
	}
	var run Run
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &run)
	if run.Format > Format {
		return nil, fmt.Errorf("run %s has format %d, and this gh-factory reads up to %d: upgrade it", id, run.Format, Format)
	}
	if err == nil && (run.Format < 1 || run.ID != id || !run.hasValidState()) {
		err = errors.New("its format, id or state is missing or wrong")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): it was left as it is; restore it, or start a new run", path, err)
	}
	run.Dir = filepath.Dir(path)
	run.readOldText()
	return &run, nil
}

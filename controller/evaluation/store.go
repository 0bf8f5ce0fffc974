package evaluation

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"gh-factory/controller/record"
)

const recordFile = "evaluation.json"

// Store is the evaluations of one data folder.
type Store struct{ dir string }

// NewStore touches nothing on disk.
func NewStore(dataDir string) Store { return Store{filepath.Join(dataDir, "evaluations")} }

// Dir holds an evaluation's files.
func (s Store) Dir(id string) string { return filepath.Join(s.dir, id) }

// Write replaces one of an evaluation's files, whole or not at all.
func (s Store) Write(id, name string, content []byte) error {
	if err := os.MkdirAll(s.Dir(id), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(filepath.Join(s.Dir(id), name), content, 0o600)
}

// Save is an evaluation's commit point.
func (s Store) Save(e *Evaluation) error {
	encoded, err := json.MarshalIndent(e, "", "  ")
	if err != nil {
		return err
	}
	return s.Write(e.ID, recordFile, encoded)
}

// IDs lists them, newest first.
func (s Store) IDs() (ids []string, _ error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range slices.Backward(entries) {
		if _, err := os.Stat(filepath.Join(s.Dir(entry.Name()), recordFile)); err == nil {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

// Load reads the one that ref names: its id, the start or end of its id, or "last".
func (s Store) Load(ref string) (*Evaluation, error) {
	ids, err := s.IDs()
	if ref == record.Latest {
		ids = ids[:min(len(ids), 1)]
	} else {
		ids = slices.DeleteFunc(ids, func(id string) bool { return ref == "" || !strings.HasPrefix(id, ref) && !strings.HasSuffix(id, ref) })
	}
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, fmt.Errorf("no evaluation %q in %s: see gh factory eval list, or give --data-dir", ref, s.dir)
	case len(ids) > 1:
		return nil, fmt.Errorf("%q matches %d evaluations: give more of the id", ref, len(ids))
	}
	path := filepath.Join(s.Dir(ids[0]), recordFile)
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	e, err := Decode(encoded)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	e.ID = ids[0]
	return e, nil
}

// Decode takes a record, or a report, whose figures it leaves behind.
func Decode(encoded []byte) (*Evaluation, error) {
	var e Evaluation
	switch err := json.Unmarshal(encoded, &e); {
	case e.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this gh-factory reads up to %d: upgrade it", e.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("it is not the JSON of an evaluation: %w", err)
	case e.Format < 1 || len(e.Setups) == 0:
		return nil, errors.New("it is not the JSON of an evaluation, which gh factory eval --json prints")
	}
	return &e, nil
}

package record

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/google/renameio/v2/maybe"
)

const (
	// summaryFormat seeds the cache's checksum, so a cache of another format counts as damaged.
	summaryFormat = Format<<16 | 6
	// minCacheAge is longer than a file system's tick, within which a record could change and keep its time.
	minCacheAge = 2 * time.Second
)

// stamp tells whether a record has changed.
type stamp struct{ Size, Modified int64 }

type cachedSummary struct {
	Stamp   stamp
	Summary *Summary
}

// Summaries has every run that can be read, newest first, and an error for each one that cannot.
// Those of ended runs are kept in cacheFile, which may be lost, damaged or unwritable at no cost but time.
func (s Store) Summaries(cacheFile string) (runs []*Summary, unreadable []error, err error) {
	cache := sync.OnceValue(func() map[string]cachedSummary { return readSummaries(cacheFile) })
	go cache()
	ids, err := s.names()
	if err != nil {
		return nil, nil, err
	}
	cutoff := time.Now().Add(-minCacheAge).UnixNano()
	found, faults := make([]cachedSummary, len(ids)), make([]error, len(ids))
	inParallel(len(ids), func(i int) {
		info, err := s.stat(ids[i])
		if faults[i] = err; err == nil {
			found[i].Stamp = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	})
	known := cache()
	inParallel(len(ids), func(i int) {
		if old := known[ids[i]]; faults[i] == nil && old.Summary != nil && old.Stamp == found[i].Stamp {
			found[i] = old
		} else if faults[i] == nil {
			found[i].Summary, faults[i] = s.summarise(ids[i])
		}
	})
	keep, stale := make([]cachedSummary, 0, len(ids)), false
	for i, entry := range found {
		if faults[i] != nil {
			if !absent(faults[i]) {
				unreadable = append(unreadable, faults[i])
			}
			continue
		}
		runs = append(runs, entry.Summary)
		if State(entry.Summary.Outcome).Ended() && entry.Stamp.Modified < cutoff {
			keep, stale = append(keep, entry), stale || known[ids[i]] != entry
		}
	}
	if stale || len(keep) != len(known) {
		writeSummaries(cacheFile, keep)
	}
	return runs, unreadable, nil
}

func (s Store) summarise(id string) (*Summary, error) {
	run, err := s.Load(id)
	died := err == nil && !run.State.Ended() && !s.Driven(id)
	if died {
		run, err = s.Load(id) // It may have ended since it was read.
	}
	if err != nil {
		return nil, err
	}
	summary := run.Summary()
	if died && summary.Outcome == Running {
		summary.Outcome = Interrupted
	} else if summary.Outcome == Running {
		summary.Seconds += time.Since(run.UpdatedAt).Seconds()
	}
	return summary, nil
}

func inParallel(count int, do func(i int)) {
	goroutines := min(runtime.GOMAXPROCS(0), 8)
	var group sync.WaitGroup
	for first := range goroutines {
		group.Go(func() {
			for i := first; i < count; i += goroutines {
				do(i)
			}
		})
	}
	group.Wait()
}

func checksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.Update(summaryFormat, crc32.IEEETable, data))
}

func readSummaries(path string) map[string]cachedSummary {
	data, _ := os.ReadFile(path) // Whatever is wrong, the records are read instead.
	end := len(data) - crc32.Size
	if end < 0 || !bytes.Equal(data[end:], checksum(data[:end])) {
		return nil
	}
	byID := map[string]cachedSummary{}
	for decoder := gob.NewDecoder(bytes.NewReader(data[:end])); ; {
		var entry cachedSummary
		if decoder.Decode(&entry) != nil || entry.Summary == nil {
			return byID
		}
		byID[entry.Summary.ID] = entry
	}
}

// writeSummaries encodes one entry at a time, as gob would hold several copies of a whole list.
func writeSummaries(path string, entries []cachedSummary) {
	const usualBytes = 700
	data := bytes.NewBuffer(make([]byte, 0, usualBytes*len(entries)))
	encoder := gob.NewEncoder(data)
	for _, entry := range entries {
		if encoder.Encode(entry) != nil {
			return
		}
	}
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = maybe.WriteFile(path, append(data.Bytes(), checksum(data.Bytes())...), 0o600) // The next reader tries again.
	}
}

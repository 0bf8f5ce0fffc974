// Package gocache lends the user's Go build cache to sandboxed commands, one entry at a time.
//
// That cache holds the user's other projects too, so it is never mounted. An entry is
// asked for by the hash of all that went into it, which only one who has its source knows.
package gocache

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Server answers GET /SECRET/ACTION with the output of that action in the cache at dir. It writes nothing there.
func Server(dir, secret string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /"+secret+"/{action}", func(w http.ResponseWriter, r *http.Request) {
		output, err := open(dir, r.PathValue("action"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		defer output.Close()
		http.ServeContent(w, r, "", time.Time{}, output)
	})
	return mux
}

func open(dir, action string) (*os.File, error) {
	if id, err := hex.DecodeString(action); err != nil || len(id) != hashSize {
		return nil, os.ErrNotExist
	}
	entry, err := os.ReadFile(filepath.Join(dir, action[:2], action+"-a"))
	if err != nil {
		return nil, err
	}
	var id, output []byte
	var size int64
	if _, err := fmt.Sscanf(string(entry), "v1 %x %x %d", &id, &output, &size); err != nil || len(output) != hashSize {
		return nil, os.ErrNotExist
	}
	file, err := os.Open(filepath.Join(dir, fmt.Sprintf("%x", output[:1]), fmt.Sprintf("%x-d", output)))
	if err != nil {
		return nil, err
	}
	// A module's index is keyed by its folder alone, which can be guessed.
	const index = "go index "
	start, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(len(index))))
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() != size || bytes.Equal(start, []byte(index)) {
		file.Close()
		return nil, os.ErrNotExist
	}
	return file, nil
}

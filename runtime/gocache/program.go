package gocache

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/cache"
)

const hashSize = sha256.Size

// request and response are the messages of GOCACHEPROG, which Go has since 1.24: see go help cacheprog.
type request struct {
	ID       int64
	Command  string
	ActionID []byte
	BodySize int64
}

type response struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// Program serves one go command from the build cache at dir, and fills that from the Server at address.
func Program(in io.Reader, out io.Writer, dir, address string) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return err
	}
	own, err := cache.Open(dir)
	if err != nil {
		return err
	}
	p := program{own, address, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: time.Minute}}
	var working sync.WaitGroup
	var writing sync.Mutex
	defer working.Wait()
	send := func(r response) {
		writing.Lock()
		defer writing.Unlock()
		_ = json.NewEncoder(out).Encode(r) // Go has ended, so its next request ends this too.
	}
	send(response{KnownCommands: []string{"get", "put", "close"}})
	for messages := json.NewDecoder(bufio.NewReader(in)); ; {
		var r request
		var body []byte
		err := messages.Decode(&r)
		if err == nil && r.BodySize > 0 {
			err = messages.Decode(&body)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("read a request of go's: %w", err)
		case r.Command == "close":
			working.Wait()
			send(response{ID: r.ID})
			return own.Trim()
		}
		working.Go(func() { send(p.answer(r, body)) })
	}
}

type program struct {
	own     *cache.Cache
	address string
	client  *http.Client
}

func (p program) answer(r request, body []byte) response {
	if len(r.ActionID) != hashSize {
		return response{ID: r.ID, Err: "the action's id is not a SHA-256 hash"}
	}
	action := cache.ActionID(r.ActionID)
	if r.Command == "put" {
		output, size, err := p.own.Put(action, bytes.NewReader(body))
		if err != nil {
			return response{ID: r.ID, Err: err.Error()}
		}
		return response{ID: r.ID, OutputID: output[:], Size: size, DiskPath: p.own.OutputFile(output)}
	}
	file, entry, err := p.own.GetFile(action)
	if err != nil && p.borrow(action) {
		file, entry, err = p.own.GetFile(action)
	}
	if err != nil {
		return response{ID: r.ID, Miss: true}
	}
	return response{ID: r.ID, OutputID: entry.OutputID[:], Size: entry.Size, Time: &entry.Time, DiskPath: file}
}

// borrow reports whether the user's cache had the entry. Whatever goes wrong, go builds it instead.
func (p program) borrow(action cache.ActionID) bool {
	lent, err := p.client.Get(fmt.Sprintf("%s/%x", p.address, action)) //nolint:noctx // The client has a timeout, and go has no way to cancel.
	if err != nil {
		return false
	}
	defer lent.Body.Close()
	body, err := io.ReadAll(lent.Body)
	return err == nil && lent.StatusCode == http.StatusOK && p.own.PutBytes(action, body) == nil
}

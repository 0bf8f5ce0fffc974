package toolbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"gh-factory/runtime/textfile"
)

const (
	maxFileBytes = 16 << 20
	bom          = "\ufeff"
)

var (
	errTooLarge = fmt.Errorf("over the limit of %d MiB for a file", maxFileBytes>>20)
	errBinary   = errors.New("binary, or UTF-16 without a byte order mark, and not text that this tool can read")
)

// read returns a file's text, given its resolved path. Without a byte order mark, that is its bytes.
func (t *Toolbox) read(name string) (string, error) {
	data, err := t.readBytes(name)
	if err != nil {
		return "", err
	}
	text, whole := textfile.Decode(data)
	// The test for a NUL is git's own.
	if !whole || strings.IndexByte(text[:min(len(text), 8000)], 0) >= 0 {
		return "", fmt.Errorf("%s (%d bytes) is %w", name, len(data), errBinary)
	}
	return text, nil
}

func (t *Toolbox) readBytes(name string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := t.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, fileError(name, err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, fileError(name, err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder: name a file", name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is a pipe or a device, not a file", name)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s (%d bytes) is %w", name, info.Size(), errTooLarge)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, fileError(name, err)
	}
	return data, nil
}

// write replaces a file by renaming, and keeps its mode and its encoding. So a failure leaves the
// old content, and a hard link to a package store is not written through.
func (t *Toolbox) write(name, content string) error {
	old, _ := t.readBytes(name) // A new file is UTF-8.
	content, err := textfile.EncodingOf(old).NewEncoder().String(content)
	if err != nil {
		return fileError(name, err)
	}
	if len(content) > maxFileBytes {
		return fmt.Errorf("%s would be %w", name, errTooLarge)
	}
	if err := t.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return fileError(name, err)
	}
	temporary := path.Join(path.Dir(name), ".factory-"+rand.Text())
	err = t.root.WriteFile(temporary, []byte(content), 0o644)
	if old, statErr := t.root.Lstat(name); err == nil && statErr == nil {
		err = t.root.Chmod(temporary, old.Mode()&^fs.ModeType)
	}
	if err == nil {
		err = t.root.Rename(temporary, name)
	}
	if err != nil {
		_ = t.root.Remove(temporary)
		return fileError(name, err)
	}
	return nil
}

// plain is text as a model sees and writes it: no BOM, and LF line ends.
func plain(text string) string { return withLF(strings.TrimPrefix(text, bom)) }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

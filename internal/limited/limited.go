// Package limited reads files that have a limit on their size.
package limited

import (
	"io"
	"os"
)

// ReadFile stops one byte past the limit, which is enough to refuse the file.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)+1))
}

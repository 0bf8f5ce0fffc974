package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// objects is one git process that answers any number of requests for objects.
type objects struct {
	requests, output *os.File
	answers          *bufio.Reader
	// ended is closed once git has, and failure is then set.
	ended   chan struct{}
	failure error
}

func (g git) startObjects(ctx context.Context, options ...string) (*objects, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), requests.Close())
	}
	o := &objects{requests: requests, output: output, answers: bufio.NewReaderSize(output, 64<<10), ended: make(chan struct{})}
	args := append([]string{"cat-file", "--batch=%(objecttype) %(objectsize)"}, options...)
	go func() {
		defer close(o.ended)
		defer stdin.Close()
		defer stdout.Close()
		o.failure = g.stream(ctx, stdin, stdout, args...)
	}()
	return o, nil
}

func (o *objects) close() {
	o.requests.Close()
	o.output.Close()
	<-o.ended
}

// ask names objects, one a line. It does not wait, since git reads no more while its answers go unread.
func (o *objects) ask(names []byte) {
	go func() { _, _ = o.requests.Write(names) }() // If git has ended, the answer says why.
}

// askLast also ends the input, which is what has git empty its buffer.
func (o *objects) askLast(names []byte) {
	go func() {
		_, _ = o.requests.Write(names)
		o.requests.Close()
	}()
}

// answer gives the next object, or nil if there is none of that kind. It reuses the buffer, which may be nil.
func (o *objects) answer(kind string, limit int, buffer []byte) ([]byte, error) {
	header, err := o.answers.ReadString('\n')
	if err != nil {
		return nil, o.cause(err)
	}
	found, number, _ := strings.Cut(strings.TrimSuffix(header, "\n"), " ")
	size, notFound := strconv.Atoi(number)
	if notFound != nil {
		return nil, nil //nolint:nilerr // Git says "missing" in the size's place.
	}
	if found != kind || size > limit {
		if _, err := o.answers.Discard(size + 1); err != nil || found != kind {
			return nil, o.cause(err)
		}
		return nil, ErrTooLarge
	}
	content := slices.Grow(buffer[:0], size+1)[:size+1]
	_, err = io.ReadFull(o.answers, content)
	return content[:size], o.cause(err)
}

// cause explains output that broke off.
func (o *objects) cause(err error) error {
	if err == nil {
		return nil
	}
	<-o.ended
	return cmp.Or(o.failure, fmt.Errorf("read from git cat-file: %w", err))
}

package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"gh-factory/runtime/lazy"
)

// maxReply bounds what one answer can make this process hold. A stream spends some hundred bytes on each token.
const maxReply = 128 << 20

// serverError is a server's no, as an HTTP status or inside a stream. It is the same for every SDK.
type serverError struct {
	// status is zero inside a stream.
	status int
	body   string
	// retryAfter is nil unless the server says how long to wait.
	retryAfter *time.Duration
}

func (e *serverError) Error() string {
	var body struct {
		Message string
		Error   struct{ Message string }
	}
	_ = json.Unmarshal([]byte(e.body), &body) // Any other body is quoted as it is.
	words := cmp.Or(body.Error.Message, body.Message, e.body, http.StatusText(e.status))
	if e.status == 0 {
		return words
	}
	return "HTTP " + strconv.Itoa(e.status) + ", " + words
}

// transport lies under every SDK. It follows no redirect, which would take the key along.
type transport struct{ network http.RoundTripper }

type aliveKey struct{}

// onSignOfLife has alive called whenever a part of an answer arrives, even one that an SDK passes over.
func onSignOfLife(ctx context.Context, alive func()) context.Context {
	return context.WithValue(ctx, aliveKey{}, alive)
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		alive, _ := request.Context().Value(aliveKey{}).(func())
		response.Body = watchedBody{io.LimitReader(response.Body, maxReply), response.Body, alive}
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // The status says enough without it.
	refused := &serverError{status: response.StatusCode, body: strings.TrimSpace(string(body))}
	if target := response.Header.Get("Location"); target != "" {
		refused.body = "to " + target
	}
	refused.retryAfter = retryAfter(response.Header, refused.body)
	return nil, refused
}

// retryInfo is where Gemini says it.
var retryInfo = lazy.Regexp(`"retryDelay":\s*"([0-9.]+s)"`)

func retryAfter(header http.Header, body string) *time.Duration {
	given := []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"}
	for _, text := range append(given, retryInfo().FindStringSubmatch(body)...) {
		if pause, err := time.ParseDuration(text); err == nil {
			return new(max(pause, 0))
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return new(max(time.Until(date), 0))
	}
	return nil
}

// watchedBody ends quietly when the connection breaks, since Google's SDK would log that to stderr. Each vendor's reader misses the reply's end.
type watchedBody struct {
	reader io.Reader
	io.Closer
	alive func()
}

func (b watchedBody) Read(buffer []byte) (int, error) {
	n, err := b.reader.Read(buffer)
	if n > 0 && b.alive != nil {
		b.alive()
	}
	if err != nil {
		return n, io.EOF
	}
	return n, nil
}

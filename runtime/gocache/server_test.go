package gocache

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/cache"
)

func TestOnlyAnEntrysHashGetsIt(t *testing.T) {
	dir := t.TempDir()
	users, err := cache.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	compiled, index := cache.ActionID{1}, cache.ActionID{2}
	if users.PutBytes(compiled, []byte("compiled")) != nil || users.PutBytes(index, []byte("go index v2\nnames")) != nil {
		t.Fatal("the cache was not filled")
	}
	for path, want := range map[string]bool{
		fmt.Sprintf("/key/%x", compiled): true, fmt.Sprintf("/other/%x", compiled): false, fmt.Sprintf("/key/%x", index): false,
		fmt.Sprintf("/key/%x", cache.ActionID{3}): false, "/key/": false, "/key/01": false, "/key/..%2f01": false,
	} {
		answer := httptest.NewRecorder()
		Server(dir, "key").ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		if (answer.Code == http.StatusOK) != want || want && answer.Body.String() != "compiled" {
			t.Errorf("%s: %d %s", path, answer.Code, answer.Body)
		}
	}
}

func FuzzProgram(f *testing.F) {
	id := strings.Repeat("A", 43) + "="
	f.Add(`{"ID":1,"Command":"put","ActionID":"` + id + `","BodySize":2}` + "\n\"aGk=\"\n" + `{"ID":2,"Command":"get","ActionID":"AA=="}{"ID":3,"Command":"close"}`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, requests string) {
		var answers strings.Builder
		if _ = Program(strings.NewReader(requests), &answers, dir, ""); !strings.HasPrefix(answers.String(), `{"ID":0,"KnownCommands"`) {
			t.Errorf("go would wait for ever after %q", &answers)
		}
	})
}

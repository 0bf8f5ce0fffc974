package toolbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestWebFetchLimits(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		switch r.URL.Path {
		case "/large":
			fmt.Fprint(w, strings.Repeat("a", maxPageBytes+1))
		case "/image":
			w.Header().Set("Content-Type", "image/png")
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/missing":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, "caf\xe9")
		}
	}))
	defer server.Close()
	web := &Web{Allow: func(*url.URL) error { return nil }}
	fetch := func(path string) string {
		text, err := web.Tool().Call(t.Context(), fmt.Appendf(nil, `{"url": %q}`, server.URL+path))
		return fmt.Sprint(text, err)
	}
	for path, want := range map[string]string{"/": "café", "/large": "over the limit", "/image": "not text", "/loop": "too many redirects", "/missing": "404"} {
		if got := fetch(path); !strings.Contains(got, want) {
			t.Errorf("%s gave %.100q, want %q", path, got, want)
		}
	}
	if fetched := web.Fetched(); len(fetched) != 1 {
		t.Errorf("these count as fetched: %v", fetched)
	}
	for i := range maxFetches {
		fetch(fmt.Sprint("/", i))
	}
	if got := fetch("/more"); !strings.Contains(got, "fetches are used") {
		t.Errorf("one fetch too many gave %q", got)
	}
}

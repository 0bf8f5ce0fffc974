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

func TestPagesKeepTheirTables(t *testing.T) {
	const page = `<table><tr><th>Old</th><th>New</th></tr><tr><td>dict()</td><td><p>to_dict()</p><p>Since 2.0</p></td></tr></table>
		<img src="data:image/png;base64,AAAA"><a href="more">More</a>`
	got, err := markdownOf(page, &url.URL{Scheme: "https", Host: "docs.example", Path: "/v2/"})
	if err != nil || !strings.Contains(got, "| dict() | to_dict()") || !strings.HasSuffix(got, "|\n\n[More](https://docs.example/v2/more)") {
		t.Errorf("got %q, %v", got, err)
	}
}

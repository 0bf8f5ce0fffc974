package toolbox

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestWebFetchLimits(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		switch r.URL.Path {
		case "/large":
			fmt.Fprint(w, strings.Repeat("a", maxPageBytes+1))
		case "/image":
			w.Header().Set("Content-Type", "image/png")
		case "/6", "/5", "/4", "/3", "/2", "/1":
			http.Redirect(w, r, fmt.Sprint("/", r.URL.Path[1]-'1'), http.StatusFound)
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
	for path, want := range map[string]string{"/5": "café", "/large": "over the limit", "/image": "not text", "/6": "too many redirects", "/missing": "404"} {
		if got := fetch(path); !strings.Contains(got, want) {
			t.Errorf("%s gave %.100q, want %q", path, got, want)
		}
	}
	if fetched := web.Fetched(); len(fetched) != 2 || fetched[server.URL+"/5"] != server.URL+"/0" {
		t.Errorf("these count as fetched: %v", fetched)
	}
	for i := range maxFetches {
		fetch(fmt.Sprint("/page/", i))
	}
	if got := fetch("/more"); !strings.Contains(got, "fetches are used") {
		t.Errorf("one fetch too many gave %q", got)
	}
}

type silentServer struct{}

func (silentServer) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAFetchHasThirtySeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web, started := &Web{Allow: func(*url.URL) error { return nil }, transport: silentServer{}}, time.Now()
		if _, err := web.page(t.Context(), "http://127.0.0.1/"); err == nil || time.Since(started) != 30*time.Second {
			t.Errorf("after %s: %v", time.Since(started), err)
		}
	})
}

func TestPagesKeepTheirTables(t *testing.T) {
	const page = `<table><tr><th>Old</th><th>New</th></tr><tr><td>dict()</td><td><p>to_dict()</p><p>Since 2.0</p></td></tr></table>
		<img src="data:image/png;base64,AAAA"><a href="more">More</a>`
	got, err := markdownOf(page, &url.URL{Scheme: "https", Host: "docs.example", Path: "/v2/"})
	if err != nil || !strings.Contains(got, "| dict() | to_dict()") || !strings.HasSuffix(got, "|\n\n[More](https://docs.example/v2/more)") {
		t.Errorf("got %q, %v", got, err)
	}
}

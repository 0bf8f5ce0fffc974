package dashboard

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller"
	"gh-factory/controller/evaluation"
	"gh-factory/controller/record"
	"gh-factory/ghext/internal/program"
)

//go:embed templates static
var assets embed.FS

// page has one of its views set.
type page struct {
	Title string
	// Poll is the seconds between looks for news, or 0 for none.
	Poll  int
	List  *listView
	Usage *usageView
	Run   *runView
	File  *fileView
	Eval  *evalView
	Error string
	// filters is the query that the links to Runs and Usage carry on.
	filters url.Values
	// status is 0 for OK.
	status int
}

// Link leads to Runs or Usage, under the same filters.
func (p page) Link(path string) string {
	return (&url.URL{Path: path, RawQuery: p.filters.Encode()}).String()
}

// notFound is an error that is the request's fault.
type notFound struct{ error }

func parseTemplates(name program.Name) *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"ago":       ago,
		"clock":     func(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05") },
		"took":      took,
		"intervals": func() string { return evaluation.Intervals },
		"plural":    text.Pluralize,
		"commands":  name.Rewrite,
		"timer":     func(seconds float64, outcome record.Outcome) timer { return timer{seconds, outcome == record.Running} },
		"telling":   controller.TellingLines,
		"usage":     record.DescribeUsage,
		"words":     strings.NewReplacer("_", " ").Replace,
	}).ParseFS(assets, "templates/*.html"))
}

// timer is a time that the page counts on while it is running.
type timer struct {
	Seconds float64
	Running bool
}

func ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return strings.TrimPrefix(text.RelativeTimeAgo(time.Now(), t), "about ")
}

func took(seconds float64) string {
	switch {
	case seconds < 60:
		return fmt.Sprintf("%.1fs", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm %02ds", int(seconds)/60, int(seconds)%60)
	}
	return fmt.Sprintf("%dh %02dm", int(seconds)/3600, int(seconds)/60%60)
}

func (s *Server) show(build func(*http.Request) (page, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := build(r)
		status := cmp.Or(p.status, http.StatusOK)
		if err != nil {
			status = http.StatusInternalServerError
			if errors.As(err, new(notFound)) {
				status = http.StatusNotFound
			}
			p = page{Title: http.StatusText(status), Error: err.Error()}
		}
		var out bytes.Buffer
		if err := s.templates().ExecuteTemplate(&out, "layout.html", p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(bytes.Map(withoutReordering, out.Bytes())) // The reader may have gone.
	})
}

// withoutReordering keeps a change from reading differently than it compiles.
func withoutReordering(r rune) rune {
	if r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
		return unicode.ReplacementChar
	}
	return r
}

// pager links to a page's neighbours. A link is empty where there is none.
type pager struct{ Label, Previous, Next string }

// paginate takes the nearest page that exists.
func paginate[T any](all []T, size, number int, query url.Values, noun string) ([]T, pager) {
	last := max(1, (len(all)+size-1)/size)
	number = min(max(number, 1), last)
	from, to := (number-1)*size, min(number*size, len(all))
	links := pager{Label: fmt.Sprintf("%s %d to %d of %d", noun, from+1, to, len(all))}
	if number > 1 {
		links.Previous = linkTo(query, "page", int64(number-1))
	}
	if number < last {
		links.Next = linkTo(query, "page", int64(number+1))
	}
	return all[from:to], links
}

func linkTo(query url.Values, key string, value int64) string {
	query.Set(key, strconv.FormatInt(value, 10))
	return "?" + query.Encode()
}

// numberIn is 0 for what is no number.
func numberIn(query url.Values, key string) int {
	number, _ := strconv.Atoi(query.Get(key))
	return max(number, 0)
}

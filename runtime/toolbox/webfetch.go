package toolbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"

	"gh-factory/runtime/agent"
)

// The limits of web_fetch.
const (
	maxPageBytes = 4 << 20
	maxRedirects = 5
	maxFetches   = 30
	fetchTimeout = 30 * time.Second
)

// Web is the tool web_fetch, for one conversation.
type Web struct {
	// Allow is asked of each address, and again after each redirect.
	Allow func(*url.URL) error

	// transport is the default one when nil.
	transport http.RoundTripper

	mu      sync.Mutex
	fetches int
	// pages are by the address that was asked for.
	pages map[string]webPage
}

type webPage struct{ address, text string }

// Fetched maps each address that gave a page to the one at which its redirects ended.
func (w *Web) Fetched() map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	fetched := map[string]string{}
	for asked, page := range w.pages {
		fetched[asked], fetched[page.address] = page.address, page.address
	}
	return fetched
}

// Tool sends no credential and no cookie.
func (w *Web) Tool() agent.Tool {
	type args struct {
		URL       string `json:"url"`
		ViewRange []int  `json:"view_range,omitempty" jsonschema:"First and last line of the page's text; -1 is the end"`
	}
	return agent.NewTool("web_fetch", "Read a page of the listed sources, as text.", func(ctx context.Context, a args) (string, error) {
		page, err := w.page(ctx, strings.TrimSpace(a.URL))
		if err != nil {
			return "", err
		}
		return Page(page.text, a.ViewRange)
	})
}

func (w *Web) page(ctx context.Context, address string) (webPage, error) {
	address, _, _ = strings.Cut(address, "#")
	w.mu.Lock()
	page, known := w.pages[address]
	if !known {
		w.fetches++
	}
	tooMany := w.fetches > maxFetches
	w.mu.Unlock()
	if known {
		return page, nil
	} else if tooMany {
		return page, fmt.Errorf("all %d fetches are used: submit what you have", maxFetches)
	}
	page, err := w.fetch(ctx, address)
	if err == nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.pages == nil {
			w.pages = map[string]webPage{}
		}
		w.pages[address] = page
	}
	return page, err
}

func (w *Web) fetch(ctx context.Context, address string) (webPage, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err == nil {
		err = w.Allow(request.URL)
	}
	if err != nil {
		return webPage{}, err
	}
	request.Header.Set("User-Agent", "gh-factory")
	client := http.Client{Transport: w.transport, Timeout: fetchTimeout, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects {
			return errors.New("there are too many redirects")
		}
		return w.Allow(next.URL)
	}}
	response, err := client.Do(request)
	if err != nil {
		return webPage{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return webPage{}, fmt.Errorf("the server answered %s", response.Status)
	}
	text, err := pageText(response)
	final, _, _ := strings.Cut(response.Request.URL.String(), "#")
	return webPage{final, text}, err
}

func pageText(response *http.Response) (string, error) {
	contentType := response.Header.Get("Content-Type")
	kind, _, _ := mime.ParseMediaType(contentType) // Without one, it is not text.
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if !isHTML && !strings.HasPrefix(kind, "text/") && kind != "application/json" {
		return "", fmt.Errorf("the page is %q, not text", kind)
	}
	decoded, err := charset.NewReader(http.MaxBytesReader(nil, response.Body, maxPageBytes), contentType)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(decoded)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", fmt.Errorf("the page is over the limit of %d MiB", maxPageBytes>>20)
	} else if err != nil || !isHTML {
		return string(body), err
	}
	return markdownOf(string(body), response.Request.URL)
}

// markdownOf is for a model to read: names stay unescaped, and images, which can be inline data, are left out.
func markdownOf(html string, address *url.URL) (string, error) {
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
		table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
	convert.Register.TagType("img", converter.TagTypeRemove, converter.PriorityEarly)
	return convert.ConvertString(html, converter.WithDomain(address.String()))
}

package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"

	"gh-factory/controller/internal/markdown"
	"gh-factory/runtime/lazy"
)

var (
	// uploaded has today's paths, the earlier ones under a repository, and Enterprise Server's. None can hold a step upwards.
	uploaded  = lazy.Regexp(`^(user-attachments|[\w-]+/\.?[\w-][\w.-]*|storage/user/\d+)/(assets/(\d+/)?[0-9a-f-]{36}|files/(\d+/\w[\w.%+~-]*|[0-9a-f-]{36}))$`)
	imageHost = lazy.Regexp(`^https://(private-)?user-images\.githubusercontent\.com/`)
)

// IsAttachment holds for the address of a file that was uploaded to this GitHub.
func (c *Client) IsAttachment(address string) bool {
	path, own := strings.CutPrefix(address, c.host.server.String())
	return own && uploaded().MatchString(path) || c.host.name == dotCom && imageHost().MatchString(address)
}

// Attachment reads a file of an issue or a review in repo, of at most limit bytes. Its error is for a reader who goes on without the file.
func (c *Client) Attachment(ctx context.Context, repo Repository, address string, limit int) ([]byte, error) {
	if !c.IsAttachment(address) {
		return nil, errors.New("it is not on GitHub's attachment hosts")
	}
	// A public repository's own files need no token. With one, a stranger could have another repository's read out.
	ours := slices.ContainsFunc([]string{"user-attachments", "storage/user", repo.String()}, func(path string) bool {
		return strings.HasPrefix(strings.ToLower(address), strings.ToLower(c.host.server.String()+path+"/"))
	})
	content, err := c.download(ctx, address, repo.Private && ours, limit)
	if !isHidden(err) || !repo.Private {
		return content, err
	}
	// A job's token and a fine-grained one are refused there, but get a signed address for an image that is rendered.
	page, _, renderErr := c.rest.Markdown.Render(ctx, "![]("+address+")", &github.MarkdownOptions{Mode: "gfm", Context: repo.String()})
	links := markdown.Links(page)
	if i := slices.IndexFunc(links, func(link markdown.Link) bool { return link.IsImage && strings.Contains(link.URL, "jwt=") }); renderErr == nil && i >= 0 {
		return c.download(ctx, links[i].URL, false, limit)
	}
	return nil, fmt.Errorf("%w, and only a person's classic token or gh's login can read a private repository's files", err)
}

func (c *Client) download(ctx context.Context, address string, withToken bool, limit int) ([]byte, error) {
	const patience, mostRedirects = 30 * time.Second, 5
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	if request.Header.Set("User-Agent", userAgent); withToken {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	client := http.Client{Timeout: patience, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		// Go would keep the token for another port or a subdomain.
		if next.Header.Del("Authorization"); len(earlier) > mostRedirects || next.URL.Scheme != "https" && next.URL.Scheme != c.host.server.Scheme {
			return errors.New("it redirects too often, or to an insecure address")
		}
		return nil
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.New(c.redactor.String(describe(err)))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, &statusError{response.StatusCode, fmt.Sprint("GitHub answered ", response.StatusCode)}
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if len(content) > limit {
		err = cmp.Or(err, fmt.Errorf("it is over the limit of %d MiB", limit>>20))
	}
	return content, err
}

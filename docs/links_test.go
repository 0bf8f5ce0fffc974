package docs

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, fault := range linkFaults(t, os.DirFS("..")) {
		t.Error(fault)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	got := linkFaults(t, fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#the-jobs-max_usd) [b](docs/a.md#twice-1) [c](docs) [d](https://example.com/x.md) `[e](code.md)`\n\n" +
			"| x |\n|---|\n| [f](docs/a.md#comment) ![g](gone.png) |\n\n[h][ref] [i](#nowhere)\n\n[ref]: docs/gone.md\n")},
		"docs/a.md":      {Data: []byte("# The [job's](../README.md) `max_usd`\r\n## Twice\r\n## Twice\r\n```sh\r\n# comment\r\n```\r\n")},
		"docs/orphan.md": {Data: []byte("[self](orphan.md)")},
	})
	want := []string{
		"README.md: #nowhere names no heading", "README.md: docs/a.md#comment names no heading",
		"README.md: docs/gone.md names no file", "README.md: gone.png names no file",
		"docs/orphan.md: no other page links to it",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// linkFaults checks the relative links of every Markdown file, and that no page of the manual is an orphan.
func linkFaults(t *testing.T, root fs.FS) (faults []string) {
	pages, linked := readPages(t, root), map[string]bool{}
	for name, page := range pages {
		for _, link := range page.links {
			address, err := url.Parse(link)
			if err != nil {
				faults = append(faults, fmt.Sprintf("%s: %v", name, err))
				continue
			}
			if address.Scheme != "" {
				continue
			}
			target := name
			if address.Path != "" {
				target = path.Join(path.Dir(name), address.Path)
			}
			linked[target] = linked[target] || target != name
			if _, err := fs.Stat(root, target); err != nil {
				faults = append(faults, fmt.Sprintf("%s: %s names no file", name, link))
			} else if address.Fragment != "" && !slices.Contains(pages[target].anchors, address.Fragment) {
				faults = append(faults, fmt.Sprintf("%s: %s names no heading", name, link))
			}
		}
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !strings.HasPrefix(name, "docs/example/") && !linked[name] {
			faults = append(faults, name+": no other page links to it")
		}
	}
	slices.Sort(faults)
	return faults
}

type page struct{ links, anchors []string }

func readPages(t *testing.T, root fs.FS) map[string]page {
	pages := map[string]page{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == ".git" || name == ".tools"):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".md":
			return nil
		}
		source, err := fs.ReadFile(root, name)
		pages[name] = parse(source)
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return pages
}

// notInAnchor matches what GitHub drops from a heading to make its anchor.
var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func parse(source []byte) (p page) {
	seen := map[string]int{}
	visit(goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source)), func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			var title []byte
			visit(node, func(part ast.Node) {
				if words, ok := part.(*ast.Text); ok {
					title = append(title, words.Value(source)...)
				}
			})
			anchor := strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(string(title), "")), " ", "-")
			if seen[anchor]++; seen[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
			}
			p.anchors = append(p.anchors, anchor)
		}
	})
	return p
}

func visit(node ast.Node, see func(ast.Node)) {
	see(node)
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		visit(child, see)
	}
}

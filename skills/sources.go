package skills

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Sources are all that research may read. An entry also covers the paths beneath its own.
type Sources struct {
	// Official is authoritative for versions. Practice is pinned to commits, and gives only general advice.
	Official []string `json:"official_documentation_origins"`
	Practice []string `json:"practice_reference_urls"`
}

type sourceKind int

const (
	unlisted sourceKind = iota
	practiceSource
	officialSource
)

// Allow refuses an address that no list covers.
func (s Sources) Allow(address *url.URL) error {
	if s.kindOf(address.String()) == unlisted {
		return fmt.Errorf("%.200s is not among the listed sources", address.Redacted())
	}
	return nil
}

func (s Sources) kindOf(text string) sourceKind {
	address, err := url.Parse(text)
	// A server may resolve dots and backslashes, and so leave the listed path.
	if err != nil || address.User != nil || strings.Contains(address.Path, `\`) || slices.Contains(strings.Split(address.Path, "/"), "..") {
		return unlisted
	}
	covers := func(entry string) bool {
		listed, err := url.Parse(entry)
		return err == nil && originOf(listed) == originOf(address) &&
			strings.HasPrefix(path.Clean("/"+address.Path)+"/", strings.TrimSuffix(path.Clean("/"+listed.Path), "/")+"/")
	}
	switch {
	case slices.ContainsFunc(s.Practice, covers):
		return practiceSource
	case slices.ContainsFunc(s.Official, covers):
		return officialSource
	}
	return unlisted
}

func originOf(address *url.URL) string {
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), map[string]string{"https": ":443", "http": ":80"}[address.Scheme])
}

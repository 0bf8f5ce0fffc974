package golang

import (
	"io"
	"io/fs"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"

	"gh-factory/internal/ecosystem/descriptor"
)

func userStores() map[string]descriptor.UserStore {
	return map[string]descriptor.UserStore{"go.sum": {Places: []string{"$GOMODCACHE", "$GOPATH/pkg/mod", "$HOME/go/pkg/mod"}, Folder: "go/pkg/mod", Pinned: pinnedModules}}
}

// pinnedModules names downloads. Go unpacks them itself.
func pinnedModules(sums []byte, store fs.FS) (pinned []descriptor.Pinned) {
	for line := range strings.Lines(string(sums)) {
		fields := strings.Fields(line) // PATH VERSION[/go.mod] HASH
		if len(fields) != 3 {
			continue
		}
		version, onlyGoMod := strings.CutSuffix(fields[1], "/go.mod")
		path, pathErr := module.EscapePath(fields[0])
		version, versionErr := module.EscapeVersion(version)
		stem := "cache/download/" + path + "/@v/" + version
		switch {
		case pathErr != nil || versionErr != nil:
		case onlyGoMod:
			pinned = append(pinned, descriptor.Pinned{Files: []string{stem + ".mod"}, Genuine: func() bool {
				hash, err := dirhash.Hash1([]string{"go.mod"}, func(string) (io.ReadCloser, error) { return store.Open(stem + ".mod") })
				return err == nil && hash == fields[2]
			}})
		default:
			pinned = append(pinned, descriptor.Pinned{Files: []string{stem + ".zip", stem + ".ziphash", stem + ".info"}, Genuine: func() bool {
				hash, err := fs.ReadFile(store, stem+".ziphash")
				return err == nil && strings.TrimSpace(string(hash)) == fields[2]
			}})
		}
	}
	return pinned
}

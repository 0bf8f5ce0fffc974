package javascript

import (
	"encoding/base64"
	"fmt"
	"io/fs"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/runtime/lazy"
)

func userStores() map[string]descriptor.UserStore {
	npm := descriptor.UserStore{Places: []string{"$npm_config_cache", "$NPM_CONFIG_CACHE", "$HOME/.npm"}, Folder: "npm", Pinned: pinnedTarballs}
	return map[string]descriptor.UserStore{"package-lock.json": npm, "npm-shrinkwrap.json": npm}
}

var integrity = lazy.Regexp(`sha512-([A-Za-z0-9+/]{86}==)`)

// pinnedTarballs needs no index, as npm keeps a tarball under its checksum and looks for it there first.
func pinnedTarballs(lock []byte, store fs.FS) (pinned []descriptor.Pinned) {
	for _, match := range integrity().FindAllSubmatch(lock, -1) {
		sum, _ := base64.StdEncoding.DecodeString(string(match[1])) // The expression has checked its form.
		file := fmt.Sprintf("_cacache/content-v2/sha512/%x/%x/%x", sum[:1], sum[1:2], sum[2:])
		pinned = append(pinned, descriptor.Pinned{Files: []string{file}, Genuine: func() bool {
			_, err := fs.Stat(store, file)
			return err == nil
		}})
	}
	return pinned
}

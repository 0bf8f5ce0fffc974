package rust

import (
	"crypto/sha256"
	"fmt"
	"io/fs"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/internal/ecosystem/descriptor"
)

func userStores() map[string]descriptor.UserStore {
	return map[string]descriptor.UserStore{"Cargo.lock": {Places: []string{"$CARGO_HOME/registry/cache", "$HOME/.cargo/registry/cache"}, Folder: "cargo/registry/cache", Pinned: pinnedCrates}}
}

// pinnedCrates looks in each registry's folder, whose name only Cargo can work out.
func pinnedCrates(content []byte, store fs.FS) (pinned []descriptor.Pinned) {
	var lock struct {
		Package []struct{ Name, Version, Checksum string }
	}
	_ = toml.Unmarshal(content, &lock) // Cargo says what is wrong with it.
	registries, _ := fs.ReadDir(store, ".")
	for _, registry := range registries {
		for _, crate := range lock.Package {
			file := registry.Name() + "/" + crate.Name + "-" + crate.Version + ".crate"
			pinned = append(pinned, descriptor.Pinned{Files: []string{file}, Genuine: func() bool {
				archive, err := fs.ReadFile(store, file)
				return err == nil && fmt.Sprintf("%x", sha256.Sum256(archive)) == crate.Checksum
			}})
		}
	}
	return pinned
}

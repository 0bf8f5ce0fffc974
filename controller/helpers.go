package controller

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gh-factory/runtime/toolbox"
)

// readHelpers takes the .star files beside the user's config.
func readHelpers(userFile string) (helpers []toolbox.Helper, err error) {
	const limit = 256 << 10
	entries, _ := os.ReadDir(filepath.Dir(userFile)) // There need be no such folder.
	for _, entry := range entries {
		name := filepath.Join(filepath.Dir(userFile), entry.Name())
		if userFile == "" || !strings.EqualFold(filepath.Ext(name), ".star") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if info, err := os.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
			return nil, fmt.Errorf("%s is not a file of at most %d KiB: shorten or remove it", name, limit>>10)
		}
		content, readErr := os.ReadFile(name)
		text, textErr := decodeText(content)
		helper, err := toolbox.ParseHelper(entry.Name(), text, helpers)
		if err := cmp.Or(readErr, textErr, err); err != nil {
			return nil, fmt.Errorf("a helper for codeact in %s: %w: correct or remove it", filepath.Dir(name), err)
		}
		helpers = append(helpers, helper)
	}
	return helpers, nil
}

package proof

import "slices"

// TouchesCode reports whether any of the files is more than docs or settings.
func TouchesCode(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return !isInert(file) })
}

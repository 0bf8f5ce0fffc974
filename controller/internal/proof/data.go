package proof

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/runtime/lazy"
)

// redRunWithData gives the tests each added file that they miss on the base, and tries
// again. Test data can lie anywhere, and its absence says nothing about the code.
func (p *prover) redRunWithData(ctx context.Context, checksEdited bool) (found []failure, data []workspace.Change, err error) {
	for name, round := "red", 2; ; name, round = fmt.Sprint("red-", round), round+1 {
		if found, err = p.redRun(ctx, name, data, checksEdited); err != nil {
			return nil, nil, err
		}
		missed := map[string]bool{}
		for _, f := range found {
			for _, file := range missingFiles(f.Message + "\n" + f.output) {
				missed[file] = true
			}
		}
		more := slices.DeleteFunc(slices.Clone(p.changes), func(change workspace.Change) bool {
			return !change.Added || slices.Contains(p.tests, change) || slices.Contains(data, change) || !p.isMissed(change.Path, missed)
		})
		if len(more) == 0 {
			return found, data, nil
		}
		data = append(data, more...)
	}
}

// isMissed reports whether the file is among the names, or a new folder that it lies in.
func (p *prover) isMissed(file string, names map[string]bool) bool {
	for ; !p.baseFolders[file]; file = path.Dir(file) {
		if names[path.Base(file)] {
			return true
		}
	}
	return false
}

var (
	missingFile = lazy.Regexp(`(?i)no such file|\bENOENT\b|FileNotFound|NoSuchFile|(file|path)\b.* does not exist|no matching files found|Cannot find module '[^']*\.json'`)
	fileName    = lazy.Regexp(`[\pL\pN_./@+-]+`)
)

// missingFiles returns the last part of each word in the lines that say that a file is missing.
func missingFiles(output string) (names []string) {
	for line := range strings.Lines(output) {
		// A C compiler says so of a header, which is code.
		if missingFile().MatchString(line) && !strings.Contains(line, ": fatal error: ") {
			for _, name := range fileName().FindAllString(line, -1) {
				names = append(names, path.Base(strings.TrimRight(name, ".")))
			}
		}
	}
	return names
}

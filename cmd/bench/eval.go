package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const allowedSearchRatio = 3.0

// measureEvalSearch has the only fix be the second commit, so that the search reads them all. Its time includes the check of that case.
func measureEvalSearch(ctx context.Context, r *rig) error {
	var stream strings.Builder
	commit := func(i int, files ...string) {
		fmt.Fprintf(&stream, "commit refs/heads/long\ncommitter Bench <bench@example.com> %d +0000\ndata 7\nChange\n", 1_000_000_000+i)
		for j := 0; j < len(files); j += 2 {
			fmt.Fprintf(&stream, "M 644 inline %s\ndata <<END\n%s\nEND\n", files[j], files[j+1])
		}
	}
	commit(0, "size.py", "size = 1", "tests/check.sh", "true")
	commit(1, "size.py", "size = 2", "tests/check.sh", "grep 2 size.py")
	for i := 2; i < commits; i++ {
		commit(i, fmt.Sprintf("d%d/f%d.go", i%40, i%1000), fmt.Sprint("// ", i), fmt.Sprintf("docs/p%d.md", i%100), fmt.Sprint(i))
	}
	if _, err := r.costOf(ctx, strings.NewReader(stream.String()), &bytes.Buffer{}, "sh", "-c",
		`git fast-import --quiet && git checkout long && git gc && echo 'repository: {commands: {verify: [sh tests/check.sh]}}' > ../eval.yaml`); err != nil {
		return err
	}
	data := filepath.Join(r.dir, "data")
	times, err := alternate(r.rounds, afterRemoving(data, func() (time.Duration, error) {
		var printed bytes.Buffer
		took, err := r.costOf(ctx, nil, &printed, r.factory, "eval", "--dry-run", "--config", "../eval.yaml", "--data-dir", data)
		return took.wall, errors.Join(err, expect(printed.Bytes(), "1 case, 0 dropped"))
	}), r.timeCommand(ctx, "git", "log", "--name-only"))
	if err != nil {
		return err
	}
	return report(os.Stdout, side{"eval --dry-run", times[0]}, side{"git log --name-only", times[1]}, allowedSearchRatio)
}

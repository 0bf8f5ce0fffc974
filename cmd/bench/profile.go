package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"gh-factory/skills/profile"
)

const (
	profiledFiles       = 100_000
	profiledProjects    = 20
	filesInFolder       = 20
	dependenciesOfEach  = 10
	allowedProfileRatio = 3.0
)

// measureProfile compares the whole of `gh-factory profile --json` with `git ls-files`, each printing into a pipe.
func measureProfile(ctx context.Context, r *rig) error {
	if err := r.commitLargeRepository(ctx); err != nil {
		return err
	}
	var printed, files bytes.Buffer
	// Room is made first, so that a long output is not slowed by its reader.
	files.Grow(8 << 20)
	ours, git := side{name: "gh-factory profile"}, side{name: "git ls-files"}
	var ourCPU, gitCPU []time.Duration
	var peak int64
	// A round is over in a moment, so there are more of them.
	for round := range 5*r.rounds + 1 {
		profiled, err := r.costOf(ctx, nil, &printed, r.factory, "profile", "--json")
		if err != nil {
			return err
		}
		listed, err := r.costOf(ctx, nil, &files, "git", "ls-files")
		if err = errors.Join(err, checkProfile(printed.Bytes(), files.Bytes())); err != nil {
			return err
		}
		if round > 0 {
			ours.times, git.times = append(ours.times, profiled.wall), append(git.times, listed.wall)
			ourCPU, gitCPU, peak = append(ourCPU, profiled.cpu), append(gitCPU, listed.cpu), max(peak, profiled.peakBytes)
		}
	}
	err := report(os.Stdout, ours, git, allowedProfileRatio)
	fmt.Printf("%-26s %.3f s against %.3f s, ratio %.2f\n", "CPU time", median(ourCPU).Seconds(), median(gitCPU).Seconds(), median(ourCPU).Seconds()/median(gitCPU).Seconds())
	return errors.Join(err, reportPeak(os.Stdout, "peak memory", peak))
}

// commitLargeRepository replaces the rig's. Only the index and the objects are made, as nothing reads the work tree.
func (r *rig) commitLargeRepository(ctx context.Context) error {
	stream, writer := io.Pipe()
	defer stream.Close()
	go func() { writeLargeRepository(writer); writer.Close() }()
	_, err := r.costOf(ctx, stream, &bytes.Buffer{}, "sh", "-c", "rm -rf .git README.md && git init -q -b main && git fast-import --quiet && git read-tree main && git gc -q")
	return err
}

// checkProfile refuses a round that left out any of the work.
func checkProfile(printed, files []byte) error {
	var found profile.Profile
	if err := json.Unmarshal(printed, &found); err != nil {
		return err
	}
	resolved := 0
	for _, dependency := range found.Dependencies {
		resolved += min(len(dependency.Resolved), 1)
	}
	if count := bytes.Count(files, []byte("\n")); count != profiledFiles || len(found.Projects) != profiledProjects || resolved != profiledProjects*dependenciesOfEach {
		return fmt.Errorf("the profile of %d files is not complete:\n%s", count, printed)
	}
	return nil
}

// writeLargeRepository writes a commit for git fast-import: projects in Go, TypeScript, Python and Rust, in which no two folders are alike.
func writeLargeRepository(stream io.Writer) {
	fmt.Fprint(stream, "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 5\nStart\n")
	count := 0
	add := func(path, content string) {
		fmt.Fprintf(stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
		count++
	}
	each := func(format, separator string) string {
		var lines []string
		for i := range dependenciesOfEach {
			lines = append(lines, fmt.Sprintf(format, i))
		}
		return strings.Join(lines, separator)
	}
	pythonOrRustLock := each("[[package]]\nname = 'lib%d'\nversion = '1.2.3'", "\n")
	kinds := []struct {
		extension string
		manifests map[string]string
	}{
		{"go", map[string]string{"go.mod": "module bench\n" + each("require example.com/lib%d v1.2.3", "\n")}},
		{"ts", map[string]string{
			"package.json":      `{"scripts": {"test": "vitest"}, "dependencies": {` + each(`"lib%d": "^1"`, ",") + "}}",
			"package-lock.json": `{"packages": {` + each(`"node_modules/lib%d": {"version": "1.2.3"}`, ",") + "}}",
		}},
		{"py", map[string]string{"pyproject.toml": "[project]\ndependencies = [" + each("'lib%d>=1'", ",") + "]", "uv.lock": pythonOrRustLock}},
		{"rs", map[string]string{"Cargo.toml": "[dependencies]\n" + each("lib%d = '1'", "\n"), "Cargo.lock": pythonOrRustLock}},
	}
	add(".gitignore", "node_modules/\n/target\n.venv\n*.log\n")
	for project := range profiledProjects {
		kind, dir := kinds[project%len(kinds)], fmt.Sprint("services/service", project)
		for name, content := range kind.manifests {
			add(dir+"/"+name, content)
		}
		for i := 0; count < (project+1)*profiledFiles/profiledProjects; i++ {
			add(fmt.Sprintf("%s/src/package%d/source_file_%d.%s", dir, i/filesInFolder, i%filesInFolder, kind.extension), fmt.Sprint(count))
		}
	}
}

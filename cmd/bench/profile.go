package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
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
	allowedProfileBytes = 100e6
)

// cost is what one process took, with its children.
type cost struct {
	wall, cpu time.Duration
	// peakBytes is that of the largest process. Linux counts the one that started it too, so the benchmark has to stay small.
	peakBytes int64
}

// measureProfile compares the whole of `gh-factory profile --json` with `git ls-files`, each printing into a pipe.
func measureProfile(ctx context.Context, factory string, rounds int) error {
	factory, err := findProgram(factory)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "gh-factory-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Only the index and the objects are made, as neither side looks at the work tree.
	const commit = "git init -q -b main && git fast-import --quiet && git read-tree main && git gc -q"
	stream, writer := io.Pipe()
	defer stream.Close()
	go func() { writeLargeRepository(writer); writer.Close() }()
	var printed, files bytes.Buffer
	if _, err := costOf(ctx, dir, stream, &files, "sh", "-c", commit); err != nil {
		return err
	}
	// Room is made first, so that a long output is not slowed by its reader.
	files.Grow(8 << 20)
	ours, git := side{name: "gh-factory profile"}, side{name: "git ls-files"}
	var ourCPU, gitCPU []time.Duration
	var peak int64
	// A round is over in a moment, so there are more of them.
	for round := range 5*rounds + 1 {
		profiled, err := costOf(ctx, dir, nil, &printed, factory, "profile", "--json")
		if err != nil {
			return err
		}
		listed, err := costOf(ctx, dir, nil, &files, "git", "ls-files")
		if err = errors.Join(err, checkProfile(printed.Bytes(), files.Bytes())); err != nil {
			return err
		}
		if round > 0 {
			ours.times, git.times = append(ours.times, profiled.wall), append(git.times, listed.wall)
			ourCPU, gitCPU, peak = append(ourCPU, profiled.cpu), append(gitCPU, listed.cpu), max(peak, profiled.peakBytes)
		}
	}
	fmt.Println()
	err = report(os.Stdout, ours, git, allowedProfileRatio)
	fmt.Printf("%-26s %.3f s against %.3f s, ratio %.2f\n", "CPU time", median(ourCPU).Seconds(), median(gitCPU).Seconds(), median(ourCPU).Seconds()/median(gitCPU).Seconds())
	fmt.Printf("%-26s %.0f MB (at most %.0f)\n", "peak memory", float64(peak)/1e6, allowedProfileBytes/1e6)
	if peak > allowedProfileBytes {
		err = errors.Join(err, errors.New("the profile took too much memory"))
	}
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

func costOf(ctx context.Context, dir string, stdin io.Reader, stdout *bytes.Buffer, program string, args ...string) (cost, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	stdout.Reset()
	stderr := &bytes.Buffer{}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, stdin, stdout, stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "GIT_CONFIG_NOSYSTEM=1"}
	started := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", program, err, stderr)
	}
	return cost{time.Since(started), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peakBytes(cmd.ProcessState)}, nil
}

package forgetest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Violations returns a line for each request that was invalid, not served, or a forced push.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Dump writes the server's state and the requests so far as text files.
func (s *Server) Dump(folder string) error {
	return s.act(func() error {
		files := map[string]string{
			"requests.txt": lines(s.requests...), "elsewhere.txt": lines(s.requestsElsewhere...),
			"violations.txt": lines(s.violations...), "pulls.txt": "", "resolved.txt": "", "dispatches.txt": lines(s.dispatches...),
		}
		for _, i := range s.issues {
			files[fmt.Sprintf("comments-%d.txt", i.number)] = conversation(i.comments)
			if i.pull != nil {
				files["pulls.txt"] += lines(pullLine(i))
				files[fmt.Sprintf("pull-%d.md", i.number)] = lines(i.body)
			}
		}
		for index, t := range s.threads {
			files[fmt.Sprintf("thread-%d.txt", index+1)] = conversation(t.comments)
			if t.resolved {
				files["resolved.txt"] += lines(fmt.Sprint(index + 1))
			}
		}
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o666); err != nil {
				return err
			}
		}
		return nil
	})
}

// lines ends each text with a newline, unless it has one.
func lines(texts ...string) string {
	var all strings.Builder
	for _, entry := range texts {
		all.WriteString(strings.TrimSuffix(entry, "\n") + "\n")
	}
	return all.String()
}

func conversation(comments []*comment) string {
	var texts []string
	for _, c := range comments {
		texts = append(texts, "== "+c.author, c.body)
	}
	return lines(texts...)
}

// standing tells a merged pull request from a closed one, as its state does not.
func (i *issue) standing() string {
	if i.pull.mergedAt != "" {
		return "merged"
	}
	return i.state()
}

func pullLine(i *issue) string {
	p := i.pull
	state, readiness, head := i.standing(), "ready", p.head
	if p.draft {
		readiness = "draft"
	}
	if p.headRepo != upstream {
		head = p.headLabel()
	}
	reviewers := slices.Clone(p.reviewers)
	for _, team := range p.teams {
		reviewers = append(reviewers, ownerOf(upstream)+"/"+team)
	}
	return fmt.Sprintf("#%d %s %s %s -> %s labels=%s reviewers=%s title=%s",
		i.number, state, readiness, head, p.base, strings.Join(i.labels, ","), strings.Join(reviewers, ","), i.title)
}

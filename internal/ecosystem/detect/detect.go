// Package detect takes a repository's checks from its CI, or else from its task runners, in the place of those that its manifests suggest.
package detect

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/internal/workflow"
	"gh-factory/runtime/lazy"
)

type reader struct {
	*scan.Scanner
	expressions map[string]*regexp.Regexp
	scripts     int
	// jobVariables are those that earlier steps of the job have exported.
	jobVariables []string
	builds       []command
	checks       []command
	// preferred are the tools whose set-up step is from a job with tests.
	preferred map[string]bool
	// partial is set when CI may run tests that cannot be seen or taken.
	partial bool
	// secretive are the identities of the checks that need a secret, which the manifests must not bring back.
	secretive []string
}

func newReader(s *scan.Scanner) *reader {
	return &reader{Scanner: s, expressions: map[string]*regexp.Regexp{}, preferred: map[string]bool{}}
}

// matches compiles an expression of the rules on its first use.
func (r *reader) matches(expression, text string) bool {
	if r.expressions[expression] == nil {
		r.expressions[expression] = regexp.MustCompile(expression)
	}
	return r.expressions[expression].MatchString(text)
}

// Checks has to be the last scan, as it replaces what the others found.
func Checks(s *scan.Scanner) {
	r := newReader(s)
	jobs, warnings := workflow.Jobs(s.FilesIn(workflow.Folder), func(file string) string { return s.Optional(".", file) })
	s.Profile.Warnings, r.partial = append(s.Profile.Warnings, warnings...), len(warnings) > 0
	// Of a check's variants, the first is taken. So the jobs that say that they are something special come last.
	slices.SortStableFunc(jobs, func(a, b workflow.Job) int {
		return len(special().FindAllString(a.Source+" "+a.Name, -1)) - len(special().FindAllString(b.Source+" "+b.Name, -1))
	})
	for _, job := range jobs {
		r.readJob(job)
	}
	ciTests := r.hasTest()
	for _, tools := range s.Rules.Toolsets {
		if tools.Offers != nil && !r.hasTest() {
			for _, offered := range tools.Offers(s) {
				r.take(slices.DeleteFunc(r.read(offered, &place{dir: ".", source: "the task runner"}), r.isSecretive))
			}
		}
	}
	r.replaceManifests(ciTests)
}

var special = lazy.Regexp(`(?i)cover|codecov|nightly|msrv|minim|oldest|lowest|legacy|integration|e2e|sanit|valgrind|cross|wasm|no.?std|release|docs?\b|beta|compat|downstream`)

func (r *reader) isSecretive(c command) bool { return slices.Contains(r.secretive, c.identity) }

func (r *reader) hasTest() bool {
	return slices.ContainsFunc(r.checks, func(c command) bool { return c.kind == scan.Test })
}

func (r *reader) skip(c command, reason string) {
	const longest = 200
	text := []rune(strings.NewReplacer(workflow.Unknown, "…", workflow.Secret, "…").Replace(strings.Join(strings.Fields(c.text), " ")))
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	if !slices.ContainsFunc(r.Profile.NotRun, func(listed scan.NotRun) bool { return listed.Command == string(text) }) {
		r.Profile.NotRun = append(r.Profile.NotRun, scan.NotRun{Command: string(text), Source: c.source, Reason: reason})
	}
}

// whyNot is empty for a command that can be taken.
func (c command) whyNot() string {
	switch {
	case strings.Contains(c.script(), workflow.Secret):
		return workflow.NeedsSecret
	case c.unresolved() && !c.unfit():
		return "it depends on a value that only CI has"
	case !filepath.IsLocal(c.dir):
		return "it runs outside the repository"
	}
	return cmp.Or(c.obstacle, map[scan.Kind]string{
		scan.Publishes: "it deploys or publishes", scan.Rewrites: "it rewrites files", scan.Online: "it needs the network or a container",
		scan.Measures: "it is a benchmark or a fuzzer", scan.Installs: scan.InstallsOnMachine, "": "it is not known to be a check",
	}[c.kind])
}

// take keeps the checks among one job's commands, and what they need. It reports whether there was a test.
func (r *reader) take(commands []command) (tests bool) {
	earlier := slices.Concat(r.checks, r.builds)
	var taken []command
	for _, c := range commands {
		isVariant := slices.ContainsFunc(earlier, func(e command) bool { return e.identity == c.identity && e.dir == c.dir })
		isRepeat := slices.ContainsFunc(slices.Concat(earlier, taken), func(e command) bool { return e.script() == c.script() })
		switch reason := c.whyNot(); {
		case c.kind == scan.Installs && len(c.first) > 0 && c.ecosystem != "" && !c.unresolved() && c.obstacle == "", c.kind == scan.Arranges && reason == "":
			taken = append(taken, c)
		case !c.matters() || isRepeat || c.ofOtherLeg && (isVariant || !c.isCheck()):
		case reason != "":
			if r.partial = r.partial || c.kind == scan.Test || c.kind == ""; reason == workflow.NeedsSecret {
				r.secretive = append(r.secretive, c.identity)
			}
			r.skip(c, reason)
		case isVariant:
			c.text = c.script()
			r.skip(c, "it is a variant of a command that is run")
		default:
			taken = append(taken, c)
		}
	}
	for i, c := range taken {
		later := func(match func(command) bool) bool { return slices.ContainsFunc(taken[i+1:], match) }
		switch beforeTest := later(func(l command) bool { return l.kind == scan.Test }); {
		case c.kind == scan.Installs && !later(command.isCheck):
			continue
		case c.isCheck():
			r.checks, tests = append(r.checks, c), tests || c.kind == scan.Test
		case c.kind == scan.Build && beforeTest, c.kind == scan.Arranges && beforeTest && later(func(l command) bool { return l.kind == scan.Build }):
			r.builds = append(r.builds, c)
		case c.kind == scan.Build && c.ecosystem == "":
			r.skip(c, "it builds something that no test needs")
			continue
		case c.kind == scan.Build:
			c.kind = scan.Lint // No test needs it, so the proof's trees do without it.
			r.checks = append(r.checks, c)
		}
		r.provide(c.first, taken)
	}
	return tests
}

// provide leaves out a program that none of the commands starts.
func (r *reader) provide(provisions []scan.Provision, users []command) {
	for _, p := range provisions {
		used := p.Program == "" || users == nil || slices.ContainsFunc(users, func(c command) bool { return c.kind != scan.Installs && slices.Contains(c.programs, p.Program) })
		if p.Script != "" && used && !strings.Contains(p.Script, workflow.Unknown) && !strings.Contains(p.Script, workflow.Secret) && !slices.Contains(r.Profile.Provisions, p) {
			r.Profile.Provisions = append(r.Profile.Provisions, p)
		}
	}
}

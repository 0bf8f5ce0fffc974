package detect

import (
	"cmp"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

// aside is a folder for a project that the repository's tests are not about.
var aside = lazy.Regexp(`(?i)(^|/)_*(docs?|documentation|web-?site|site|www|playgrounds?|bench\w*|demos?|e2e|tools|scripts|hack|fuzz\w*|xtask)(/|$)`)

// owner is the project whose files a command checks, or nil.
func (r *reader) owner(c command) *scan.Project { return r.ProjectOf(c.ecosystem, c.dir) }

// covers reports whether the command runs a project's tests. One that no table knows may run any that lie beneath it.
func (r *reader) covers(c command, project *scan.Project) bool {
	owner := r.owner(c)
	if c.kind != scan.Test || owner == nil {
		return c.kind == scan.Test && (c.ecosystem == "" || c.ecosystem == project.Ecosystem) && (project.Folder == "." || project.Folder == c.dir)
	}
	return owner == project || owner.Ecosystem == project.Ecosystem && r.Members[project.Folder] && scan.Within(owner.Folder, project.Folder)
}

// replaceManifests keeps a manifest's commands only for a project that nothing else tests, and that CI does not pass over.
func (r *reader) replaceManifests(ciTests bool) {
	suggested, fallbacks := r.Profile.Commands, map[string][]string{}
	var dropped []string
	kept := map[string]*scan.Project{}
	for _, project := range r.SortedProjects() {
		own, taken := project.Commands, slices.Concat(r.builds, r.checks)
		project.Commands.Build, project.Commands.Verify = nil, nil
		used := slices.ContainsFunc(taken, func(c command) bool {
			return c.ecosystem == project.Ecosystem && (r.owner(c) == project || scan.Within(project.Folder, c.dir) || r.Members[project.Folder])
		})
		sameKind := slices.ContainsFunc(taken, func(c command) bool { return c.ecosystem == project.Ecosystem })
		switch i := slices.IndexFunc(r.checks, func(c command) bool { return r.covers(c, project) }); {
		case i >= 0:
			if len(own.Verify) > 0 && !slices.Contains(own.Verify, r.projectScript(r.checks[i])) {
				fallback := own.Verify[len(own.Verify)-1]
				if len(own.Build) > 0 {
					fallback = "(" + strings.Join(own.Build, ") && (") + ") && " + fallback
				}
				fallbacks[r.projectScript(r.checks[i])] = append(fallbacks[r.projectScript(r.checks[i])], fallback)
			}
		case ciTests && (aside().MatchString(project.Folder) || !sameKind && !r.partial):
			if !used {
				dropped, project.Commands.Install = append(dropped, own.Install...), nil
			}
		default:
			for _, text := range slices.Concat(own.Build, own.Verify) {
				kept[text] = project
			}
		}
	}
	r.Profile.Commands.Install = slices.DeleteFunc(suggested.Install, func(text string) bool { return slices.Contains(dropped, text) })
	r.Profile.Commands.Build, r.Profile.Commands.Verify = nil, nil
	for _, c := range r.builds {
		r.add(c, r.owner(c), r.projectScript(c), scan.Building, nil)
	}
	for _, c := range r.checks {
		r.add(c, r.owner(c), r.projectScript(c), scan.Verifying, fallbacks[r.projectScript(c)])
	}
	for _, phase := range []scan.Phase{scan.Building, scan.Verifying} {
		for _, text := range *phase.Of(&suggested) {
			if project := kept[text]; project != nil {
				r.addSuggested(project, text, phase)
			}
		}
	}
}

// addSuggested takes a manifest's command as it is, unless it is a script that has parts.
func (r *reader) addSuggested(project *scan.Project, text string, phase scan.Phase) {
	parts := r.read(text, &place{dir: ".", source: "the manifests", ecosystem: project.Ecosystem})
	if !slices.ContainsFunc(parts, func(c command) bool { return c.via != "" }) {
		whole := merge(parts, place{source: "the manifests"}, text)
		whole.kind = cmp.Or(whole.kind, scan.Test)
		if phase == scan.Building {
			whole.kind = scan.Build
		}
		if !r.isSecretive(whole) && !slices.ContainsFunc(r.checks, func(c command) bool { return c.identity == whole.identity && c.dir == project.Folder }) {
			r.add(whole, project, text, phase, nil)
		}
		return
	}
	for _, c := range parts {
		switch reason := c.whyNot(); {
		case !c.matters() || r.isSecretive(c):
		case reason != "":
			r.skip(c, reason)
		case c.kind == scan.Build:
			r.add(c, project, c.script(), scan.Building, nil)
		default:
			r.add(c, project, c.script(), phase, nil)
		}
	}
}

// projectScript runs the command in its project's environment.
func (r *reader) projectScript(c command) string {
	if project := r.owner(c); project != nil && c.enter == nil && c.plain {
		c.enter = r.Environments[scan.PackageID{Ecosystem: project.Ecosystem, Name: project.Folder}]
	}
	return c.script()
}

func (r *reader) add(c command, project *scan.Project, text string, phase scan.Phase, fallback []string) {
	if slices.Contains(r.Profile.Commands.Build, text) || slices.Contains(r.Profile.Commands.Verify, text) {
		return
	}
	r.AddScript(project, phase, text)
	if c.kind == scan.Arranges {
		c.kind = scan.Build
	}
	r.Profile.Origins = append(r.Profile.Origins, scan.Origin{Command: text, Kind: c.kind, Source: c.source, Via: c.via, Reports: c.reports, Fallback: fallback})
}

// Parts splits a configured command such as "lint && test", if each of its parts is known to be a check that needs no other.
func Parts(text string, rules *scan.Rules) []string {
	if !strings.Contains(text, "&&") || strings.ContainsAny(text, "\n;|#(") {
		return []string{text}
	}
	r := newReader(scan.New(scan.Source{}, rules))
	parts := strings.Split(text, "&&")
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
		if found := r.read(parts[i], &place{dir: "."}); len(found) != 1 || !found[0].isCheck() || found[0].ecosystem == "" {
			return []string{text}
		}
	}
	return parts
}

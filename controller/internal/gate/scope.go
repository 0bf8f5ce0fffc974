package gate

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/skills/profile"
)

// Scope finds the changes that lie outside a plan's path prefixes. A lock file follows its manifest.
func Scope(scope []string, changes []workspace.Change) []record.Violation {
	var violations []record.Violation
	for _, change := range changes {
		covered := func(file string) bool { return Within(scope, file) }
		if !covered(change.Path) && !slices.ContainsFunc(profile.ManifestsOf(change.Path), covered) {
			violations = append(violations, record.Violation{
				Gate: record.GateScope, Path: change.Path,
				Message: change.Path + " is outside the plan's scope", Subject: "scope " + change.Path,
			})
		}
	}
	return violations
}

// Within reports whether file is one of the prefixes, or lies in a folder that is.
// "." covers every file, and an empty prefix none.
func Within(prefixes []string, file string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		clean := path.Clean(prefix)
		return prefix != "" && (clean == "." || strings.HasPrefix(file+"/", clean+"/"))
	})
}

// DependencySubject starts the subject by which a person approves a dependency.
const DependencySubject = "dependency "

// Dependencies finds the changes to what gets installed that the plan's list does not name.
func Dependencies(planned []string, before, after profile.Profile) []record.Violation {
	var violations []record.Violation
	for _, name := range profile.InstallChanges(before, after) {
		// Python counts -, _ and . in a name as the same.
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")), "-", "[-_.]")
		mention := regexp.MustCompile("(?i)(^|[\\s\"'`(,:])" + pattern + `\.?($|[^\w./-])`)
		if !slices.ContainsFunc(planned, mention.MatchString) {
			violations = append(violations, record.Violation{
				Gate: record.GateDependencies, Subject: DependencySubject + name,
				Message: fmt.Sprintf("%s changes what gets installed, and the plan's dependencies do not name it", name),
			})
		}
	}
	return violations
}

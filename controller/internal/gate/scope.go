package gate

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/internal/workspace"
	"gh-factory/controller/record"
	"gh-factory/internal/ecosystem"
	"gh-factory/skills/profile"
)

// outsideScope finds the changes that lie outside a plan's path prefixes. A lock file follows its manifest.
func outsideScope(_ context.Context, s Subject) (violations []record.Violation, _ error) {
	covered := func(file string) bool { return Within(s.Scope, file) }
	for _, file := range workspace.PathsOf(s.Changes) {
		if !covered(file) && !slices.ContainsFunc(profile.ManifestsOf(file), covered) {
			violations = append(violations, record.Violation{Path: file, Message: file + " is outside the plan's scope", Subject: "scope " + file})
		}
	}
	return violations, nil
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
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(name, "\uFFFD")), "-", "(?:"+ecosystem.All().Profile.Hyphen+")")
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

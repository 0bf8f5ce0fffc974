package profile

import (
	"cmp"
	"strings"

	"gh-factory/runtime/lazy"
)

var (
	javaTestTool = lazy.Regexp(`^(?:org\.|io\.)?(junit|testng|spock|kotest|scalatest)(?:framework)?[.:]`)
	// bringsJUnit matches the test starters of Spring Boot and Quarkus, whose users seldom name JUnit itself.
	bringsJUnit = lazy.Regexp(`:(spring-boot-starter(-[\w-]+)?-test|quarkus-junit\d*)$`)
	// javaFloating versions are whatever is newest when they are fetched.
	javaFloating = lazy.Regexp(`(\+|-SNAPSHOT)$`)
	javaExact    = lazy.Regexp(`^\[([^,\]]+)\]$`)
)

// addJavaDependency takes a plain version as resolved, unless a lock file has given one.
func (s *scanner) addJavaDependency(d Dependency) {
	d.Ecosystem = Maven
	if d.Resolved == "" && !javaFloating().MatchString(d.Range) {
		d.Resolved = cmp.Or(firstGroup(javaExact(), d.Range), d.Range)
	}
	if tool := firstGroup(javaTestTool(), d.Name); tool != "" {
		s.profile.TestTools = append(s.profile.TestTools, tool)
	} else if bringsJUnit().MatchString(d.Name) {
		s.profile.TestTools = append(s.profile.TestTools, "junit")
	}
	s.depend(d)
}

// javaRelease spells 1.8 as 8.
func javaRelease(version string) string {
	return strings.TrimPrefix(normalRange(strings.ReplaceAll(version, "_", ".")), "1.")
}

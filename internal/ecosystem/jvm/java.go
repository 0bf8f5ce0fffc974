package jvm

import (
	"cmp"
	"path"
	"strings"

	"gh-factory/internal/ecosystem/scan"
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
func addJavaDependency(s *scan.Scanner, d scan.Dependency) {
	d.Ecosystem = registry
	if d.Resolved == "" && !javaFloating().MatchString(d.Range) {
		d.Resolved = cmp.Or(scan.FirstGroup(javaExact(), d.Range), d.Range)
	}
	if tool := scan.FirstGroup(javaTestTool(), d.Name); tool != "" {
		s.Profile.TestTools = append(s.Profile.TestTools, tool)
	} else if bringsJUnit().MatchString(d.Name) {
		s.Profile.TestTools = append(s.Profile.TestTools, "junit")
	}
	s.Depend(d)
}

// javaRelease spells 1.8 as 8.
func javaRelease(version string) string {
	return strings.TrimPrefix(scan.NormalRange(strings.ReplaceAll(version, "_", ".")), "1.")
}

var wrapperVersion = lazy.Regexp(`(?m)^\s*distributionUrl\s*[=:].*/(?:gradle|apache-maven)-(\d[\w.-]*?)-(?:bin|all)\.`)

// addWrapper takes the version of Maven or Gradle from the address that its wrapper downloads.
func addWrapper(s *scan.Scanner, tool, dir, name string) {
	s.Tool(tool, scan.FirstGroup(wrapperVersion(), s.Optional(dir, name)), path.Join(dir, name))
}

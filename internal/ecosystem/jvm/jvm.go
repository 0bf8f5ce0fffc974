// Package jvm describes Java, Kotlin and their kin, with Maven and Gradle.
package jvm

import (
	_ "embed" // for the steps
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

const registry scan.Ecosystem = "maven"

//go:embed setup.yml.tmpl
var setupSteps string

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	const gradleReports = "build/test-results/**/*.xml"
	extensions := strings.Fields(".java .kt .groovy .scala")
	vendor := lazy.Regexp(`^[A-Za-z][\w-]*?-(\d)`)
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans:    []func(*scan.Scanner){scanMaven, scanGradle},
			Toolsets: []scan.Toolset{toolset()}, CI: ci(),
			Registries:       map[scan.Ecosystem]scan.Registry{registry: {Name: lazy.Regexp(`^\w[\w.-]*:\w[\w.-]*$`), WatchedWhole: true}},
			Code:             map[string]scan.Ecosystem{".java": registry, ".kt": registry},
			Manifests:        strings.Fields("pom.xml mvnw maven-wrapper.properties gradle.properties gradlew gradle-wrapper.properties gradle-wrapper.jar"),
			ManifestSuffixes: []string{".gradle", ".gradle.kts", catalogSuffix}, Settings: []string{".mvn/"},
			Locks: map[string]scan.Lock{"gradle.lockfile": {Manifests: "build.gradle build.gradle.kts"}},
			Tools: strings.Fields("java kotlin maven gradle"), VersionFiles: map[string]scan.VersionFile{".java-version": {Tool: "java"}},
			TidyVersion: map[string]func(string) string{"java": func(version string) string { return vendor().ReplaceAllString(version, "$1") }},
		},
		Sandbox: descriptor.Sandbox{
			// Outside the project, Maven loads none of its extensions.
			Registries: map[string]string{"pom.xml": `(cd && mvn -B -Dmaven.repo.local="$TMPDIR" none:none:1:none | grep 'Downloading from')`},
			// Maven 3.9 has to be told to heed Java's own settings.
			Proxy:         map[string]string{"JAVA_TOOL_OPTIONS": "$JAVA_TOOL_OPTIONS -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=$PORT -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=$PORT -Daether.connector.http.useSystemProperties=true"},
			PathVariables: strings.Fields("JAVA_HOME MAVEN_HOME GRADLE_HOME"),
			Caches:        map[string]string{"GRADLE_USER_HOME": "gradle", "MAVEN_USER_HOME": "maven"},
			// Java takes no notice of HOME and TMPDIR.
			Set:           map[string]string{"JAVA_TOOL_OPTIONS": `-Duser.home="$HOME" -Djava.io.tmpdir="$TMPDIR" -Dmaven.repo.local="$CACHE/maven/repository"`},
			Installations: []string{".sdkman/candidates"}, Markers: []string{"lib/modules", "bin/m2.conf"},
			SystemFiles: strings.Fields("/etc/java* /etc/maven/m2.conf /etc/maven/logging /etc/maven/toolchains.xml /etc/pki/java"),
			MacFolders:  []string{"/Library/Java"},
			// Java's loopback address is otherwise ::ffff:127.0.0.1, which no rule for localhost matches.
			MacOffline:  map[string]string{"JAVA_TOOL_OPTIONS": "-Djava.net.preferIPv4Stack=true"},
			Credentials: []string{".m2/settings.xml", ".gradle/gradle.properties"},
			EtcSettings: []string{"maven/settings.xml"}, PrefixSettings: []string{"conf/settings.xml"},
			ToolHomes: []descriptor.ToolHome{{Variable: "GRADLE_USER_HOME", Folder: ".gradle", Stores: []string{"caches", "wrapper", "jdks"}}},
		},
		Languages: map[string]descriptor.Language{".java .kt": descriptor.BracedLanguage()},
		Tests: descriptor.Tests{
			CoverageReports: []string{"target/site/jacoco/jacoco.xml", "build/reports/jacoco/test/jacocoTestReport.xml"},
			Files:           []string{"**/src/test/**/*{Test,Tests,IT,Spec}.{java,kt,groovy,scala}"},
			Support:         []string{"**/src/integrationtest/**"}, Config: []string{"**/junit-platform.properties"},
			ConfigBlocks: map[string]string{
				"**/pom.xml":             `(?s)<artifactId>maven-(?:surefire|failsafe|checkstyle)-plugin.*?</plugin>|<(?:skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore)>[^<]*`,
				"**/build.gradle{,.kts}": `(?ms)^(?:tasks\.)?(?:test|named[^{\n]*test|withType[^{\n]*Test)\b[^{\n]*\{(?:[^\n]*\}$|.*?^\})|^test\.[^\n]*`,
			},
			Reports: map[string]string{
				"pom.xml": "target/{surefire,failsafe}-reports/TEST-*.xml", "build.gradle": gradleReports, "build.gradle.kts": gradleReports,
				"settings.gradle": "*/" + gradleReports, "settings.gradle.kts": "*/" + gradleReports,
			},
			NotSpecs: []string{"**/*.java"}, Autoloaded: []string{"**/src/test/resources/*"},
			Classes: extensions, BracketCases: extensions,
			Skip: `@(Disabled|Ignore)\b`, BuildError: `\b(COMPILATION ERROR|Compilation failed)\b`,
			BadToolchain: `invalid (target|source) release|release version \S+ not supported|UnsupportedClassVersionError|Unsupported class file major version|JAVA_HOME .*(not defined|not set|invalid)`,
		},
		Messages: descriptor.Messages{
			Chatter: `\[(INFO|WARNING)\]|Picked up |\[ERROR\] *($|Re-run Maven|To see the full|For more information|\[Help )`,
			Offline: `in offline mode`,
		},
		Output: descriptor.Output{Files: []string{"**/*.class"}, Folders: []string{"target"}},
		Pins: map[string]descriptor.Pin{"java": {
			Version: "JAVA_TOOL_OPTIONS= java -version",
			Choose:  `for d in /usr/lib/jvm/*-"${V%%.*}"-* "${JAVA_HOME%/*}/${V%%.*}".*; do [ -x "$d/bin/javac" ] && export JAVA_HOME=$d && use "$d/bin" && break; done`,
		}},
		Workflow:   descriptor.Workflow{Steps: []string{setupSteps}},
		Toolchains: map[string]string{".java .kt": "JAVA_TOOL_OPTIONS= java -version"},
	}
}

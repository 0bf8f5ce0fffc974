package jvm

import (
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/scan"
)

// offlineMaven first runs the same goals with the network, as Maven fetches a plugin only when it comes to it.
func offlineMaven(_ *scan.Scanner, dir string, words []string) (string, scan.Provision) {
	program := words[0]
	if strings.HasSuffix(program, "mvnw") {
		program = "bash " + program // Its mode is often lost on Windows.
	}
	args := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return word == "-U" || word == "--update-snapshots" || word == "-B" })
	if i := slices.Index(args, "install"); i >= 0 {
		args[i] = "verify" // What is installed would outlive the tree that it was built from.
	}
	goals := strings.Join(args, " ")
	return program + " -B --offline --fail-at-end " + goals, scan.Provision{Script: scan.InFolder(dir, program+" -B --fail-never -DskipTests "+goals, program+" -B -q clean")}
}

func offlineGradle(_ *scan.Scanner, _ string, words []string) (string, scan.Provision) {
	return strings.Join(append(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--scan" }), "--offline", "--continue"), " "), scan.Provision{}
}

func toolset() scan.Toolset {
	const maven, gradle = "mvn mvnw", "gradle gradlew"
	return scan.Toolset{
		Ecosystem: registry,
		Programs: []scan.Program{
			{Names: maven + " " + gradle, Args: `(^| )(deploy|release:\w+|publish\w*)( |$)|sonar`, Kind: scan.Publishes},
			{Names: maven + " " + gradle, Args: `[:s]\w*[aA]pply\b|:format\b|versions:`, Kind: scan.Rewrites},
			{Names: maven, Args: `(^| )(site|\S*report\S*|dependency:\S+)( |$)`, Unless: `(^| )(test|verify|package|install)( |$)`, Kind: scan.Quiet},
			{Names: maven, Args: `(^| )(test|verify|package|install)( |$)|^(-\S+ ?)*$`, Unless: `skipTests($| |=true)|test\.skip`, Kind: scan.Test, Reports: true, Adapt: offlineMaven},
			// Tests compile all this anyway.
			{Names: maven, Unless: `:\w`, Kind: scan.Quiet}, {Names: maven, Kind: scan.Lint, Adapt: offlineMaven},
			{Names: gradle, Args: `(^| |:)(\w*[tT]est|check|build)( |$)`, Unless: `-x test`, Kind: scan.Test, Reports: true, Adapt: offlineGradle},
			{Names: gradle, Kind: scan.Lint, Adapt: offlineGradle},
		},
	}
}

func ci() scan.CI {
	gradleArguments := func(with map[string]string) string {
		if with["arguments"] == "" {
			return ""
		}
		return "./gradlew " + with["arguments"]
	}
	return scan.CI{
		Actions:    map[string]scan.Action{"gradle/gradle-build-action": gradleArguments},
		Setups:     map[string]scan.Setup{"actions/setup-java": {Tool: "java", VersionInput: "java-version", NeedsVersion: true}},
		Incidental: `^(MAVEN_OPTS|JAVA_TOOL_OPTIONS)$`,
	}
}

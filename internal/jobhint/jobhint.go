// Package jobhint says what a fix that is worded for the command line comes to in GitHub Actions.
package jobhint

import (
	"regexp"
	"strings"
)

const lead = "In Actions, "

// hints follow the words that they are for.
func hints() [][2]string {
	return [][2]string{
		{`--runtime\b`, "--runtime is the input runtime, which FACTORY_RUNTIME sets in the workflow that init writes"},
		{`--model-profile\b`, "--model-profile is the input model-profile"},
		{`--allow-weakened\b`, "--allow-weakened is the input allow-weakened"},
		{`--kind\b`, "--kind is the input kind"},
		{`--script\b`, "--script is the input script"},
		{`--pr\b`, "--pr is the admit job's input pr"},
		{`\byour (own )?config\.yaml|\bthe --config\b`, "your own settings go in the input settings, which FACTORY_SETTINGS sets in the workflow that init writes"},
		{`api_key_env names`, "set that variable from a secret, in the env of the build job's gh-factory step"},
		{`\bgh factory revise\b`, "comment /factory revise on the pull request"},
		{`\bgh factory resume\b`, "comment /factory retry to go on"},
		{`\bThe patch is safe in\b`, "that file is in this job's artifact: comment /factory retry to go on"},
		{`\bgh factory clean --caches\b`, "a job starts with no caches: choose a runner with a larger disk"},
		{`\bgh factory doctor\b`, "install programs in a step of the build job, before gh-factory's"},
	}
}

// Add leaves the message whole, as parts of it may be a command's or a model's words.
func Add(message string) string {
	if strings.Contains(message, lead) {
		return message
	}
	var added strings.Builder
	for _, hint := range hints() {
		if regexp.MustCompile(hint[0]).MatchString(message) {
			added.WriteString("\n" + lead + hint[1] + ".")
		}
	}
	return message + added.String()
}

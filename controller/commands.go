package controller

import (
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/runtime/redact"
	"gh-factory/skills/profile"
)

// commandsInForce fills the lists that are not configured with detected ones.
func commandsInForce(configured config.Commands, detected profile.Commands) config.Commands {
	for _, list := range []struct {
		configured *[]string
		detected   []string
	}{
		{&configured.Install, detected.Install}, {&configured.Update, detected.Update},
		{&configured.Build, detected.Build}, {&configured.Verify, detected.Verify},
	} {
		if *list.configured == nil {
			*list.configured = list.detected
		}
	}
	return configured
}

func allCommands(c config.Commands) []string {
	return slices.Concat(c.Install, c.Update, c.Setup, c.Build, c.Verify)
}

// restoreCommands takes the recorded commands. One that was stored with a secret
// redacted is looked up in the configuration at hand.
func (k *checker) restoreCommands() error {
	atHand := allCommands(commandsInForce(k.site.settings.Repository.Commands, k.place.base.profile.Commands))
	k.commands = k.run.Commands
	for _, list := range []*[]string{&k.commands.Install, &k.commands.Update, &k.commands.Setup, &k.commands.Build, &k.commands.Verify} {
		*list = slices.Clone(*list)
		for i, stored := range *list {
			if !strings.Contains(stored, redact.Marker) {
				continue
			}
			found := slices.IndexFunc(atHand, func(command string) bool { return k.redactor.String(command) == stored })
			if found < 0 {
				return setupErrorf("the command %q was recorded without its secret: resume with the configuration and environment that the run began with", stored)
			}
			// Commands that differ only in their secrets are stored alike, so each serves once.
			(*list)[i], atHand[found] = atHand[found], ""
		}
	}
	return nil
}

package controller

import (
	"cmp"
	"context"
	"strings"

	"gh-factory/controller/record"
)

func (k *checker) profile(context.Context) (result, error) {
	found := k.place.base.profile
	k.warn(found.Warnings...)
	k.run.Commands = commandsInForce(k.run.Settings.Repository.Commands, found.Commands)
	if err := k.restoreCommands(); err != nil {
		return result{}, err
	}
	if len(k.commands.Verify) == 0 {
		k.warn("no check is configured or detected, so the change will be unverified: set repository.commands.verify")
	}
	summary := cmp.Or(strings.Join(found.Technologies, ", "), "no known technology")
	return result{proceed, summary}, k.writeJSON(record.ProfileFile, found)
}

package controller

import (
	"cmp"
	"context"
	"strings"

	"gh-factory/controller/record"
)

func (d *driver) profile(context.Context) (result, error) {
	found := d.place.base.profile
	d.warn(found.Warnings...)
	d.run.Commands = commandsInForce(d.run.Settings.Repository.Commands, found.Commands)
	if err := d.restoreCommands(); err != nil {
		return result{}, err
	}
	if len(d.commands.Verify) == 0 {
		d.warn("no check is configured or detected, so the change will be unverified: set repository.commands.verify")
	}
	summary := cmp.Or(strings.Join(found.Technologies, ", "), "no known technology")
	return result{proceed, summary}, d.writeJSON(record.ProfileFile, found)
}

package controller

import (
	"context"
	"errors"

	"gh-factory/controller/record"
)

// converseAside lets work consult models outside any run. Its scratch record, with the transcripts and the usage, stays in store.
func (c *Controller) converseAside(ctx context.Context, scratch *record.Run, s site, store record.Store, work func(context.Context, *driver) error) error {
	crew := &agents{}
	defer crew.close()
	if err := c.startAgents(ctx, crew, scratch, s.settings.Operator); err != nil {
		return err
	}
	lease, err := store.Create(ctx, scratch.ID)
	if err != nil {
		return asSetupError(err)
	}
	defer lease.Release()
	recorder, _, err := c.newRecorder(scratch, lease, s)
	if err != nil {
		return err
	}
	defer recorder.close()
	d := &driver{checker: &checker{recorder: recorder, site: s}, agents: crew, models: crew.askForModels(ctx, scratch)}
	limited, cancel := d.withTimeBudget(ctx)
	defer cancel()
	d.emit(record.Event{Kind: record.EventStage})
	if err = d.chooseModels(); err == nil {
		err = work(limited, d)
	}
	err = errors.Join(interruption(limited, err), d.save())
	if err == nil {
		d.emit(record.Event{Kind: record.EventResult, Text: "done"})
		return nil
	}
	d.emit(record.Event{Kind: record.EventEnd, Failed: true})
	return d.conceal(err, d.calledModel)
}

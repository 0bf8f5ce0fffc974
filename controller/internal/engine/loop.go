package engine

import (
	"context"
	"maps"

	"gh-factory/controller/internal/budget"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/project"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// Stages are the stages' work, by name.
type Stages map[record.State]stage.Func

// stageFunc is the work of a row of the pipeline's table. A row that is not listed here only runs its role, if it has one.
func (s *Session) stageFunc(row pipeline.Stage) stage.Func {
	stages := Stages{
		record.Prepare:   stage.Summarized(s.Checks.Workspaces.Prepare),
		record.Profile:   stage.Summarized(s.Checks.Commands.Profile),
		record.Baseline:  stage.Summarized(s.Checks.Baseline.Run),
		record.Split:     project.Split(s.Roles, s.Log.Note),
		record.Tasks:     s.tasks.RunTasks,
		record.Integrate: s.tasks.Integrate,
		record.Plan:      stage.Plan(s.Roles, s.Log.WriteText),
		record.Implement: stage.Implement(s.Roles, s.Checks.Work, s.Log.Note),
		record.Gate:      stage.Gate(s.Checks.Gates),
		record.Verify:    stage.Verify(s.Checks.Judge),
		record.Prove:     stage.Prove(s.Checks.Judge, ""),
		record.Polish:    stage.Polish(s.Roles, s.Checks.Work, s.Polisher.Guide),
		record.Test:      stage.Test(s.Roles, s.Checks.Tester, s.Roles.InlineDiff),
		record.Review:    stage.Review(s.Roles, s.Checks.Workspaces.Current),
		record.Publish:   s.Publisher.Publish,
		record.CI:        s.Publisher.WatchCI,
	}
	maps.Copy(stages, s.own)
	if work, listed := stages[row.State]; listed {
		return work
	}
	return stage.RunRole(s.Roles, row.Role)
}

// advance is all that a run does between its being taken up and its ending.
func (s *Session) advance(ctx context.Context) error {
	if err := s.engine.Host.Begin(ctx, s); err != nil {
		return err
	}
	if err := role.CheckArtifacts(s.Run); err != nil {
		return stop.Again(err)
	}
	if err := patches.Repair(ctx, s.Target, s.Log); err != nil {
		return err
	}
	if s.Run.Hold != nil {
		return stop.ForPerson(*s.Run.Hold)
	}
	if p := s.Run.Publishing; p != nil && p.Revision && s.Run.Stage == record.Prepare && s.engine.Host.Offers(pipeline.Admission) {
		if err := s.Publisher.TakeUpBranch(ctx); err != nil {
			return err
		}
	}
	if err := s.runStages(ctx); err != nil {
		return err
	}
	return patches.Repair(context.WithoutCancel(ctx), s.Target, s.Log) // The workspace is about to go.
}

// runStages commits the record after each stage, until the run is done or one stops it.
func (s *Session) runStages(ctx context.Context) error {
	for ctx.Err() == nil {
		outcome, err := s.perform(ctx)
		// A stage that finished despite a cancellation is committed, so it is still judged.
		if err != nil && ctx.Err() != nil {
			return err
		}
		outcome.Err, outcome.Used = err, s.meter.Used()
		at, tree := s.Run.State, s.Run.Tree
		decision := s.Apply(outcome)
		if s.Log.WarnAt(at, decision.Warnings...); s.Run.Tree != tree {
			decision.Stop = patches.ShowCandidate(s.Log)
		}
		if decision.Stop != nil {
			return decision.Stop
		}
		s.Log.Emit(record.Event{Kind: record.EventResult, State: at, Text: decision.Summary, Failed: decision.Failed, Doubtful: decision.Doubtful})
		// The last stage's commit is the run's ending. Both take in what people have added.
		if decision.Done {
			s.Log.ReadEdits()
		} else if err := s.Log.Save(); err != nil {
			return err
		}
		if !s.Apply(pipeline.FindingsRead{}).Moved && decision.Done {
			return nil
		}
		if err := s.Claim.Renew(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// perform gives the run's stage what it needs, and does its work.
func (s *Session) perform(ctx context.Context) (outcome pipeline.Outcome, err error) {
	row := pipeline.StageOf(s.Run)
	if !s.engine.Host.Offers(row.Need) {
		return outcome, stop.Wait("the " + string(row.State) + " stage is the next job's")
	}
	if row.Need&pipeline.Agents != 0 {
		if err := s.startAgents(); err != nil {
			return outcome, err
		}
		var cancel func()
		ctx, cancel = s.meter.WithTime(ctx)
		defer cancel()
	}
	if err = s.enter(ctx, row); err == nil {
		outcome, err = s.stageFunc(row)(ctx, s.Run, pipeline.Change(s.Run))
	}
	return outcome, stop.Interruption(ctx, err)
}

func (s *Session) enter(ctx context.Context, row pipeline.Stage) (err error) {
	if err = ctx.Err(); err == nil && row.Need&pipeline.Workspace != 0 && s.Checks.Workspaces.Current == nil && row.State != record.Prepare {
		if err = s.Checks.Workspaces.Open(ctx); err == nil {
			err = s.Checks.Commands.Restore()
		}
	}
	if err != nil {
		return err
	}
	s.Log.Emit(record.Event{Kind: record.EventStage})
	if row.Need&pipeline.Model != 0 {
		if err := s.chooseModels(); err != nil {
			return err
		}
	}
	return s.Apply(pipeline.Entering{}).Stop
}

// chooseModels makes the account's table the run's, and tells the user what was chosen or replaced.
func (s *Session) chooseModels() error {
	run := s.Run
	chosen, err := s.models()
	if err != nil || chosen.Account == nil {
		return err
	}
	if run.ModelsFrom == record.ModelsAccount {
		s.Log.Warn(runtimes.Replacements(run.Settings.Models, chosen.Table)...)
	} else {
		s.Log.Note("models: %s", runtimes.Describe(chosen.Table))
	}
	if run.Settings.Models, run.ModelsFrom, s.Roles.Account = chosen.Table, record.ModelsAccount, chosen.Account; run.Parent == "" {
		s.Log.Warn(chosen.Shortfalls(s.Target.Settings)...)
	}
	return nil
}

// driveTask lets a project's task share its agents and its money.
func (s *Session) driveTask(ctx context.Context, task string, t *target.Resolved, run *record.Run, lease *record.Lease, pool *budget.Pool) error {
	agents, err := s.agents.ForTask(run, task)
	if err != nil {
		return err
	}
	ended, err := s.engine.drive(ctx, t, run, lease, agents, func(s *Session, ctx context.Context) error {
		s.meter.Pool = pool
		return s.advance(ctx)
	})
	if ended == nil {
		return err
	}
	return nil
}

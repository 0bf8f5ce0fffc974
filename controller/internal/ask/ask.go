// Package ask answers a question about a run, in a conversation that is no part of it.
package ask

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/engine"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/project"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/runlog"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/stage"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Inquiry is a question about a run.
type Inquiry struct {
	Question string
	// CleanRoom leaves the model without tools and without source.
	CleanRoom bool
	// Runtime and ModelProfile are the run's own when empty. Script is as in Request.
	Runtime      record.Runtime
	ModelProfile string
	Script       string
	// Budget is the question's own. It replaces each configured cap for which it is above zero.
	Budget config.Budget
}

// Ask has the researcher's model answer in a fresh conversation. The run only gains the question, with its cost, even if that fails.
func Ask(ctx context.Context, e *engine.Engine, ref string, inquiry Inquiry) (record.Question, error) {
	defer e.UseCaches()()
	text := strings.TrimSpace(taskfile.UnixLines(inquiry.Question))
	if text == "" || len(text) > taskfile.MaxBytes {
		return record.Question{}, stop.Setupf("a question has some words, and at most 256 KiB")
	}
	run, err := e.Load(ref)
	if err := cmp.Or(err, taskfile.CheckText("question", text), target.MakeAbsolute(&inquiry.Script)); err != nil {
		return record.Question{}, err
	}
	scratch, t, err := scratchRun(ctx, e.Machine, run, inquiry)
	if err != nil {
		return record.Question{}, err
	}
	defer e.RemoveIfUnbegun(scratch.ID)
	model := &scratch.Settings.Models.Researcher // It is chosen before the work begins.
	err = e.Standalone(ctx, t, scratch, record.QuestionsOf(run), e.WorkDir(scratch.ID), func(s *engine.Session) engine.Stages {
		return engine.Stages{scratch.Stage: stage.Summarized(func(ctx context.Context) (string, error) {
			brief, err := briefAbout(ctx, s, run, inquiry.CleanRoom)
			if err != nil {
				return "", stop.Setup(err)
			}
			var tools []agent.Tool
			if brief.Question = text; inquiry.CleanRoom {
				tools = []agent.Tool{}
			}
			return "done", s.Roles.Invoke(ctx, role.Explainer, *model, brief, tools)
		})}
	})
	if len(scratch.Invocations) == 0 {
		return record.Question{}, err
	}
	question := record.Question{
		Text: text, CleanRoom: inquiry.CleanRoom, Runtime: scratch.Runtime, Model: model.Model, At: scratch.CreatedAt, Usage: scratch.Usage,
		Seconds: scratch.Seconds, Dir: filepath.Join("questions", scratch.ID, scratch.Invocations[0].Dir),
	}
	if err == nil && (json.Unmarshal(scratch.Invocations[0].Artifact, &question.Answer) != nil || question.Answer == "") {
		err = errors.New(model.Model + " gave no answer: ask again")
	}
	stored, storeErr := runlog.Amend(context.WithoutCancel(ctx), e.Machine, run.ID, func(run *record.Run) error {
		run.Questions = append(run.Questions, question)
		return nil
	})
	if storeErr == nil {
		question = stored.Questions[len(stored.Questions)-1]
		chargeProject(context.WithoutCancel(ctx), e.Machine, stored)
	}
	return question, errors.Join(err, storeErr)
}

// chargeProject lets the project's own record add up to all that it cost.
func chargeProject(ctx context.Context, m *target.Machine, run *record.Run) {
	if run.Parent == "" {
		return
	}
	_, _ = runlog.Amend(ctx, m, run.Parent, func(whole *record.Run) error { // A task whose project is gone stands by itself.
		for i, task := range cmp.Or(whole.Project, &record.Project{}).Tasks {
			if task.Run == run.ID {
				whole.Project.Tasks[i].Asked = run.Asked()
			}
		}
		return nil
	})
}

// scratchRun makes the record that holds the conversation. In a clean room, the run's clone need not be there.
func scratchRun(ctx context.Context, m *target.Machine, run *record.Run, inquiry Inquiry) (scratch *record.Run, t *target.Resolved, err error) {
	runtime, err := runtimes.Choose(m, cmp.Or(inquiry.Runtime, run.Runtime))
	if err != nil {
		return nil, nil, err
	}
	where := target.CloneOf(run)
	where.ModelProfile = cmp.Or(inquiry.ModelProfile, run.ModelProfile)
	if t, err = m.Resolve(ctx, where); err != nil && inquiry.CleanRoom {
		t = m.Unresolved()
		err = t.Configure(ctx, where.ModelProfile)
	}
	scratch = t.NewRun()
	scratch.Route, scratch.Stage = pipeline.Standalone, record.Research
	scratch.Repository, scratch.Runtime, scratch.Script = run.Repository, runtime, inquiry.Script
	scratch.Settings.Budget = scratch.Settings.Budget.With(inquiry.Budget)
	scratch.Settings.Repository.HiddenPaths = run.Settings.Repository.HiddenPaths
	return scratch, t, err
}

// briefAbout puts the run's tree in a workspace of the question's own, unless it is a clean room.
func briefAbout(ctx context.Context, s *engine.Session, run *record.Run, cleanRoom bool) (brief role.Brief, err error) {
	account, err := json.Marshal(accountOf(run))
	if brief.Account = string(account); err != nil || cleanRoom {
		return brief, err
	}
	if err := reachBaseOf(ctx, s.Target, run, s.Target.WorkDir(s.Run.ID)); err != nil {
		return brief, err
	}
	if err := s.Checks.Workspaces.OpenToRead(ctx, run.BaseSHA); err != nil {
		return brief, err
	}
	w := s.Checks.Workspaces.Current
	w.Base = target.Survey{} // No later role is told which files this one read.
	tree := cmp.Or(run.Tree, w.BaseTree)
	if brief.Previous = run.Candidate(); brief.Previous != nil {
		if err := patches.Restore(ctx, w.Workspace, run, brief.Previous); err != nil {
			return brief, err
		}
	}
	paths, pathsErr := w.Paths(ctx, tree)
	brief.FileMap = cmp.Or(role.FileMap(paths), "(none)")
	brief.Diff, err = s.Roles.InlineDiff(ctx, w.BaseTree, tree)
	return brief, cmp.Or(err, pathsErr, w.Show(ctx, tree, nil))
}

// reachBaseOf gets a base that the clone lacks: one from GitHub, or a project's work so far.
func reachBaseOf(ctx context.Context, t *target.Resolved, run *record.Run, dir string) error {
	if _, err := t.Clone.Resolve(ctx, run.BaseSHA); err == nil || run.Publishing == nil && run.Parent == "" {
		return err
	}
	if run.Parent == "" {
		repo := forge.RepoNamed(run.Publishing.Repository)
		if err := t.Connect(ctx, repo); err != nil {
			return err
		}
		if err := t.OpenStaging(ctx, dir); err != nil {
			return err
		}
		_, err := t.GitHub.Fetch(ctx, t.Staging, repo, run.BaseSHA)
		return err
	}
	whole, err := t.Store.Load(run.Parent)
	if err == nil && whole.Project != nil {
		err = reachBaseOf(ctx, t, whole, dir)
	}
	if err == nil && t.Staging == nil {
		err = t.OpenStaging(ctx, dir)
	}
	if err != nil || whole.Project == nil {
		return err
	}
	for _, task := range whole.Project.Tasks {
		if task.Run == run.ID {
			_, err = project.BaseOf(ctx, t, whole, &task)
		}
	}
	return err
}

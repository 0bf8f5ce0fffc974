package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/internal/workspace"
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
func (c *Controller) Ask(ctx context.Context, ref string, inquiry Inquiry) (record.Question, error) {
	defer c.useCaches()()
	text := strings.TrimSpace(unixLines(inquiry.Question))
	if text == "" || len(text) > maxTaskBytes {
		return record.Question{}, setupErrorf("a question has some words, and at most 256 KiB")
	}
	run, err := c.Load(ref)
	if err := cmp.Or(err, checkText("question", text), makeAbsolute(&inquiry.Script)); err != nil {
		return record.Question{}, err
	}
	scratch, s, err := c.inquiryInto(ctx, run, inquiry)
	if err != nil {
		return record.Question{}, err
	}
	defer c.removeIfUnbegun(scratch.ID)
	model := &scratch.Settings.Models.Researcher // It is chosen before the work begins.
	err = c.converseAside(ctx, scratch, s, record.QuestionsOf(run), func(ctx context.Context, d *driver) error {
		brief, err := d.briefAbout(ctx, run, inquiry.CleanRoom)
		if err != nil {
			return asSetupError(err)
		}
		brief.Question = text
		request, err := role.Conversation(role.Explainer, brief)
		if request.Choice = model.ChoiceOn(d.account); inquiry.CleanRoom {
			request.Tools = []agent.Tool{}
		}
		if err != nil {
			return err
		}
		return d.invoke(ctx, request, brief)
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
	stored, storeErr := c.amend(context.WithoutCancel(ctx), run.ID, func(run *record.Run) error {
		run.Questions = append(run.Questions, question)
		return nil
	})
	if storeErr == nil {
		question = stored.Questions[len(stored.Questions)-1]
	}
	return question, errors.Join(err, storeErr)
}

// inquiryInto makes the scratch run that holds the conversation. In a clean room, the run's clone need not be there.
func (c *Controller) inquiryInto(ctx context.Context, run *record.Run, inquiry Inquiry) (scratch *record.Run, s site, err error) {
	runtime, err := c.chooseRuntime(cmp.Or(inquiry.Runtime, run.Runtime))
	if err != nil {
		return nil, s, err
	}
	target := cloneOf(run)
	target.ModelProfile = cmp.Or(inquiry.ModelProfile, run.ModelProfile)
	if s, err = c.resolve(ctx, target); err != nil && inquiry.CleanRoom {
		s = site{}
		err = c.configure(ctx, &s, target.ModelProfile)
	}
	scratch = blankRun(s.settings)
	scratch.State, scratch.Stage = record.Research, record.Research
	scratch.Repository, scratch.Runtime, scratch.Script = run.Repository, runtime, inquiry.Script
	scratch.Settings.Budget = scratch.Settings.Budget.With(inquiry.Budget)
	return scratch, s, err
}

// briefAbout puts the run's tree in a workspace of the question's own, unless it is a clean room.
func (d *driver) briefAbout(ctx context.Context, run *record.Run, cleanRoom bool) (brief role.Brief, err error) {
	account, err := json.Marshal(accountOf(run))
	if brief.Account = string(account); err != nil || cleanRoom {
		return brief, err
	}
	if err := d.reachBaseOf(ctx, run); err != nil {
		return brief, err
	}
	w, err := workspace.Open(ctx, d.site.clone, d.controller.workDir(d.run.ID), run.BaseSHA)
	if err != nil {
		return brief, err
	}
	d.place = &workplace{Workspace: w}
	tree := cmp.Or(run.Tree, w.BaseTree)
	if brief.Previous = run.Candidate(); brief.Previous != nil {
		if err := d.place.restore(ctx, run, brief.Previous); err != nil {
			return brief, err
		}
	}
	paths, pathsErr := w.Paths(ctx, tree)
	brief.FileMap = cmp.Or(role.FileMap(paths), "(none)")
	brief.Diff, err = d.inlineDiff(ctx, w.BaseTree, tree)
	return brief, cmp.Or(err, pathsErr, d.place.show(ctx, tree, nil))
}

// reachBaseOf gets a base that the clone lacks: one from GitHub, or a project's work so far.
func (d *driver) reachBaseOf(ctx context.Context, run *record.Run) error {
	c, s := d.controller, &d.site
	if _, err := s.clone.Resolve(ctx, run.BaseSHA); err == nil || run.Publishing == nil && run.Parent == "" {
		return err
	}
	if run.Parent == "" {
		repo := forge.RepoNamed(run.Publishing.Repository)
		if err := c.connect(ctx, s, repo); err != nil {
			return err
		}
		if err := c.openRelay(ctx, s, d.run.ID); err != nil {
			return err
		}
		_, err := s.github.Fetch(ctx, s.relay, repo, run.BaseSHA)
		return err
	}
	project, err := c.store.Load(run.Parent)
	if err == nil && project.Project != nil {
		err = d.reachBaseOf(ctx, project)
	}
	if err == nil && s.relay == nil {
		err = c.openRelay(ctx, s, d.run.ID)
	}
	if err != nil || project.Project == nil {
		return err
	}
	for _, task := range project.Project.Tasks {
		if task.Run == run.ID {
			_, err = s.baseOf(ctx, project, &task)
		}
	}
	return err
}

package trigger

import (
	"cmp"
	"context"
	"strconv"
	"time"
	"unicode/utf8"

	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/ledger"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
)

// Dispatched is a workflow run that was started.
type Dispatched struct {
	URL string `json:"url"`
	// Conclusion is GitHub's, and empty unless the run was followed to its end.
	Conclusion string `json:"conclusion"`
}

// Dispatch is work for the repository's own workflow: an issue, a task, or the name of a task whose run is waiting.
type Dispatch struct {
	Issue   string
	Task    record.Task
	Waiting string
	// Repo is as in Target, and Workflow the file's name when it is not factory.yml.
	Repo, Workflow string
	// Follow waits for the workflow run to end.
	Follow bool
}

// Send hands work to GitHub Actions. It needs no clone when the repository is named.
func Send(ctx context.Context, m *target.Machine, work Dispatch) (Dispatched, error) {
	var t *target.Resolved
	inputs, repo, err := dispatchInputs(m.Environ, work)
	if err == nil {
		t, err = connectWithoutClone(ctx, m, repo, work.Repo)
	}
	if err != nil {
		return Dispatched{}, stop.Setup(err)
	}
	run, err := t.GitHub.Dispatch(ctx, t.Repo, cmp.Or(work.Workflow, forge.WorkflowFile), inputs)
	if err != nil || !work.Follow {
		return Dispatched{URL: run.URL}, stop.Setup(err)
	}
	return follow(ctx, t, run)
}

// follow waits for a workflow run to end.
func follow(ctx context.Context, t *target.Resolved, run forge.WorkflowRun) (_ Dispatched, err error) {
	if run.ID == 0 {
		t.Announce("this GitHub does not say which run it started, so it cannot be followed")
		return Dispatched{URL: run.URL}, nil
	}
	t.Announce("following " + run.URL)
	// GitHub stops a workflow run long before this.
	ctx, cancel := context.WithTimeout(ctx, 24*time.Hour)
	defer cancel()
	for err == nil && run.Conclusion == "" {
		select {
		case <-ctx.Done():
			return Dispatched{URL: run.URL}, ctx.Err()
		case <-time.After(min(5*time.Second, time.Duration(t.Settings.CI.PollInterval))):
		}
		run, err = t.GitHub.WorkflowRun(ctx, t.Repo.Repo, run.ID)
	}
	return Dispatched{run.URL, run.Conclusion}, err
}

// dispatchInputs also returns the repository that the issue names, if it names one.
func dispatchInputs(environ []string, work Dispatch) (map[string]string, forge.Repo, error) {
	const maxCharacters = 65000 // GitHub takes 65,535 for all inputs, with their names.
	if work.Waiting != "" {
		return map[string]string{"task": work.Waiting}, forge.Repo{}, nil
	}
	if work.Issue != "" {
		ref, err := forge.ParseReference(environ, work.Issue)
		if err == nil && ref.Repo.Name != "" && work.Repo != "" {
			err = stop.Setupf("a workflow works on its own repository's issues: leave out --repo")
		}
		return map[string]string{"issue": strconv.Itoa(ref.Number)}, ref.Repo, err
	}
	task, err := taskfile.Tidy(work.Task)
	if err == nil && utf8.RuneCountInString(task.Title+task.Description) > maxCharacters {
		err = stop.Setupf("the task is over the %d characters that a workflow takes: make it an issue", maxCharacters)
	}
	return map[string]string{"title": task.Title, "description": task.Description}, forge.Repo{}, err
}

func connectWithoutClone(ctx context.Context, m *target.Machine, repo forge.Repo, where string) (t *target.Resolved, err error) {
	if repo.Name == "" && !target.NamesRemote(cmp.Or(where, ".")) {
		if t, err = m.Resolve(ctx, target.Target{Repo: where}); err != nil {
			return nil, err
		}
		return t, t.ConnectByRemote(ctx)
	}
	if t = m.Unresolved(); repo.Name == "" {
		repo, err = forge.ParseRepo(m.Environ, where)
	}
	if err == nil {
		err = t.Configure(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	return t, t.Connect(ctx, repo)
}

// handOver gives the issue to the repository's workflow, and holds its place until that has ended.
func (h *Handler) handOver(ctx context.Context) error {
	t := h.target
	// The workflow chooses the runtime, and with it the ledger.
	other := ledger.RehearsalPrefix + h.Task
	if h.Request.Runtime == record.RuntimeFake {
		other = h.Task[len(ledger.RehearsalPrefix):]
	}
	taskLedger, err := ledger.Read(ctx, t, t.Repo.Repo, other)
	if err != nil || h.served(taskLedger) {
		return cmp.Or(err, ignoredf("this event was delivered before"))
	}
	if err := cmp.Or(taskLedger.CheckFree(ctx, t, ""), h.checkNotEdited(ctx, h.reference(h.Issue))); err != nil {
		return err
	}
	run, err := t.GitHub.Dispatch(ctx, t.Repo, forge.WorkflowFile, map[string]string{"issue": strconv.Itoa(h.Issue)})
	if err != nil {
		return stop.Setup(err)
	}
	for _, taskLedger := range []*ledger.Ledger{h.ledger, taskLedger} {
		if err := taskLedger.Amend(ctx, t, func(taskLedger *ledger.Ledger) (bool, error) { taskLedger.NoteDelivery(h.Delivery); return true, nil }); err != nil {
			h.Engine.Announce("the task's ledger is behind: " + err.Error())
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-h.Drain: // The workflow goes on without the worker.
			cancel()
		case <-ctx.Done():
		}
	}()
	followed, _ := follow(ctx, t, run) // Its end is unknown then.
	h.Dispatched = &Dispatched{run.URL, followed.Conclusion}
	return nil
}

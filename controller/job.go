package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/scaffold"
	"gh-factory/controller/record"
	"gh-factory/runtime/sandbox"
)

// Phase is the part of a run that one job of a workflow does.
type Phase string

// The phases. Each parks the run as waiting when it comes to a stage that is another's.
const (
	// PhaseAll does everything in one job.
	PhaseAll Phase = "all"
	// PhaseAdmit makes or fetches the run and claims its task. It runs no stage.
	PhaseAdmit Phase = "admit"
	// PhaseBuild runs agents and checks, and writes nothing on GitHub.
	PhaseBuild Phase = "build"
	// PhasePublish writes on GitHub, and runs no model and none of the repository's code.
	PhasePublish Phase = "publish"
	// PhaseVerify is no part of a run: it replays the proof of any pull request.
	PhaseVerify Phase = "verify"
)

// Job describes a job of GitHub Actions.
type Job struct {
	Phase Phase
	// WorkflowRun is shared by the jobs that hold a task together.
	WorkflowRun int64
	// Workflow is the name of the workflow's file, when it is not factory.yml.
	Workflow string
	// Settings are the operator's, as YAML. Config replaces the path of the repository's.
	Settings []byte
	Config   string
	// Overlay is the path of the team's house rules on this runner, or empty.
	Overlay string
	// Uploads is the folder for the run as this job leaves it, and for earlier jobs' uploads.
	Uploads string
}

const (
	jobHolder = "actions-"
	// longestJobWatch ends a job's wait for CI before an app's token expires, after an hour.
	longestJobWatch = 45 * time.Minute
)

func (c *Controller) phase() Phase {
	if c.options.Job == nil {
		return PhaseAll
	}
	return c.options.Job.Phase
}

func (c *Controller) offers(what need) bool {
	return c.phase() == PhaseAll || c.phase() == map[need]Phase{needsAgents: PhaseBuild, needsGitHub: PhasePublish}[what]
}

// holder is the name under which this process claims a run's task.
func (c *Controller) holder(run *record.Run) string {
	if job := c.options.Job; job != nil {
		return fmt.Sprint(jobHolder, job.WorkflowRun)
	}
	return run.ID
}

// workflowRunOf is 0 for a holder that is no workflow run.
func workflowRunOf(holder string) int64 {
	id, _ := strconv.ParseInt(strings.TrimPrefix(holder, jobHolder), 10, 64)
	return id
}

func (c *Controller) repositoryConfig() string {
	if job := c.options.Job; job != nil && job.Config != "" {
		return job.Config
	}
	return config.RepositoryFile
}

func (c *Controller) workflowPath() string {
	name := forge.WorkflowFile
	if job := c.options.Job; job != nil {
		name = cmp.Or(job.Workflow, name)
	}
	return ".github/workflows/" + name
}

// ownWorkflow is empty outside a job, and where the base commit does not show it.
func (c *Controller) ownWorkflow(ctx context.Context, s *site) scaffold.Workflow {
	var content []byte
	if c.options.Job != nil {
		content, _ = s.clone.ReadFile(ctx, s.baseSHA, c.workflowPath(), config.MaxBytes)
	}
	return scaffold.ReadWorkflow(content)
}

// requireBubblewrap holds a runner, where sudo and Docker are within reach, to the sandbox that hides them.
func requireBubblewrap(settings *config.Sandbox) error {
	if !slices.Contains([]sandbox.Mode{sandbox.ModeAuto, sandbox.ModeBubblewrap}, sandbox.Mode(settings.Mode)) {
		return fmt.Errorf("sandbox.mode is %s, and Actions requires bubblewrap: remove that setting", settings.Mode)
	}
	settings.Mode = string(sandbox.ModeBubblewrap)
	return nil
}

// checkCopilotToken keeps the CLI from a runner's own login, and from any token that can publish.
func (c *Controller) checkCopilotToken(s site, run *record.Run, canPush func() bool) error {
	token := c.getenv("COPILOT_GITHUB_TOKEN")
	switch {
	case c.options.Job == nil:
	case token != "" && s.github != nil && s.github.Uses(token) && (c.phase() != PhaseBuild || canPush()):
		return setupErrorf("copilot-token is also the token that publishes, or one that could. Copilot may have a job's own token only in the build job, " +
			"with contents: read. Otherwise give it a fine-grained token with only the permission Copilot Requests")
	case token == "" && c.offers(needsAgents) && run.Runtime != record.RuntimeFake && s.settings.Provider == nil:
		return setupErrorf("copilot-token is empty: add the secret that the workflow names, a fine-grained token with the permission Copilot Requests; " +
			"or, in the build job, set copilot-token to ${{ github.token }} and add the permission copilot-requests: write")
	}
	return nil
}

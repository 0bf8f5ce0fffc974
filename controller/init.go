package controller

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/doctor"
	"gh-factory/controller/internal/forge"
	"gh-factory/controller/internal/naming"
	"gh-factory/controller/internal/preflight"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/scaffold"
	"gh-factory/controller/internal/stop"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/record"
)

// DefaultLabel starts a run in GitHub Actions.
const DefaultLabel = "factory"

// The labels with which a maintainer accepts what verify refuses.
const (
	weakenedLabel = "changes-checks"
	untestedLabel = "needs-no-test"
)

const factoryWorkflow = ".github/workflows/" + forge.WorkflowFile

// InitOptions say what Init writes.
type InitOptions struct {
	// Repo is the path of a clone.
	Repo string
	// ActionRef is the action's OWNER/REPO@REF.
	ActionRef string
	Runtime   record.Runtime
	// App publishes with a GitHub App's token, and Force replaces files.
	App, Force bool
	// Verify writes only the workflow that verifies each pull request.
	Verify bool
}

// Initialized is what Init did, and what is left to do.
type Initialized struct {
	Runtime record.Runtime `json:"runtime"`
	// Written and Kept are files, from the repository's top.
	Written      []string `json:"written"`
	Kept         []string `json:"kept"`
	LabelCreated bool     `json:"label_created"`
	Steps        []string `json:"steps"`
	Warnings     []string `json:"warnings"`
	// AllowHosts are those that install is known to need, for sandbox.allow_hosts.
	AllowHosts []string `json:"allow_hosts,omitempty"`
}

// The ways in which a workflow reaches its models.
const (
	providerKeysStep  = "Store the keys of two model families, so that one reviews the other, as in: gh secret set ANTHROPIC_API_KEY && gh secret set OPENAI_API_KEY"
	personalTokenStep = "Make a fine-grained token with only the permission Copilot Requests, and store it: gh secret set COPILOT_GITHUB_TOKEN"
	jobTokenStep      = `Copilot signs in with the job's own token, and bills the repository's owner. In an organization, check that the Copilot policy ` +
		`"Allow use of Copilot CLI billed to the organization" is on. To bill your own plan instead, make a fine-grained token with only the ` +
		"permission Copilot Requests: gh secret set COPILOT_GITHUB_TOKEN"
)

var actionRef = regexp.MustCompile(`^\w[\w.-]*/[\w./-]+@\w[\w./+-]*$`)

// Init writes a repository's config and workflow, and creates the label.
func (c *Controller) Init(ctx context.Context, options InitOptions) (_ Initialized, err error) {
	done := Initialized{Written: []string{}, Kept: []string{}, Warnings: []string{}}
	if done.Runtime, err = runtimes.Choose(c.machine, options.Runtime); err != nil {
		return done, err
	}
	switch {
	case options.ActionRef == "":
		return done, stop.Setupf("this build does not know where on GitHub it came from: give --action-ref OWNER/REPO@REF, the place of gh-factory's action")
	case !actionRef.MatchString(options.ActionRef):
		return done, stop.Setupf("--action-ref %q is not OWNER/REPO@REF, such as acme/gh-factory@v1.0.0", options.ActionRef)
	case options.Verify && (options.App || options.Runtime != ""):
		return done, stop.Setupf("--verify calls no model and publishes nothing: leave out --app and --runtime")
	case options.Repo != "" && target.NamesRemote(options.Repo):
		return done, stop.Setupf("init writes into a clone of yours, and %s is not a folder: clone it first", options.Repo)
	}
	t, err := c.machine.Locate(ctx, Target{Repo: options.Repo})
	if err != nil {
		return done, err
	}
	if err := done.writeFiles(ctx, t, options); err != nil {
		return done, stop.Setup(err)
	}
	if options.Verify {
		done.addStep("Create the labels that accept an intended change: gh label create " + weakenedLabel + " && gh label create " + untestedLabel)
		done.addCommitStep()
		return done, nil
	}
	// The defaults do: the repository's own config may be what is being replaced.
	online := c.machine.Unresolved()
	if err = online.Configure(ctx, ""); err == nil {
		online.Clone, online.BaseSHA = t.Clone, t.BaseSHA
		done.AllowHosts = doctor.Hosts(ctx, online)
		err = online.ConnectByRemote(ctx)
	}
	if err == nil {
		err = online.GitHub.CreateLabel(ctx, online.Repo.Repo, DefaultLabel, "Have gh-factory open a pull request for this")
	}
	if done.LabelCreated = err == nil; err != nil {
		done.warn("the label was not created: " + err.Error())
	}
	done.addStepsToRun(t.Clone.Root, options.App)
	return done, ctx.Err()
}

func (done *Initialized) writeFiles(ctx context.Context, t *target.Resolved, options InitOptions) error {
	base, err := t.SurveyBase(ctx)
	if err != nil {
		return err
	}
	// A link in the checkout cannot lead the files elsewhere.
	root, err := os.OpenRoot(t.Clone.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	choices := scaffold.Choices{
		Action: options.ActionRef, Runtime: string(done.Runtime), Label: DefaultLabel, App: options.App, Profile: base.Profile, Files: base.Paths,
		Submodules: base.Submodules != nil, WeakenedLabel: weakenedLabel, UntestedLabel: untestedLabel,
	}
	job, files := "verify", []string{".github/workflows/" + scaffold.VerifyWorkflow}
	if !options.Verify {
		job, files = "build", []string{config.RepositoryFile, factoryWorkflow}
		done.keepTemplates(root.FS(), &choices)
		done.findCI(root.FS(), &choices)
	} else if len(base.Profile.Commands.Verify) == 0 {
		done.warn("no check was detected, and verify needs one: " + t.HowToAddACheck(base.Profile))
	}
	if missing := choices.Missing(); len(missing) > 0 {
		done.addStep("In the " + job + " job, before gh-factory's step, install what the checks still need: " + strings.Join(missing, "; "))
	}
	for _, file := range files {
		if _, err := root.Lstat(file); err == nil && !options.Force {
			done.Kept = append(done.Kept, file)
			if file == factoryWorkflow {
				done.noteKeptWorkflow(root.FS(), file, choices.Branch)
			}
			continue
		}
		content, err := scaffold.Render(path.Base(file), choices)
		if err != nil {
			return err
		}
		if err := errors.Join(root.MkdirAll(path.Dir(file), 0o777), root.WriteFile(file, content, 0o666)); err != nil {
			return err
		}
		done.Written = append(done.Written, file)
	}
	return nil
}

func (done *Initialized) findCI(checkout fs.FS, choices *scaffold.Choices) {
	var unreadable []string
	choices.CI, unreadable = scaffold.CINames(checkout)
	for _, file := range unreadable {
		done.warn(file + " is not valid YAML, so its failures will start no repair")
	}
	if len(choices.CI) == 0 {
		done.warn("no CI workflow was found, so a failure after a run has ended will start no repair")
	}
}

// keepTemplates takes them from the config in the checkout, committed or not: the workflow's conditions follow the branch's,
// and a ruleset may demand both.
func (done *Initialized) keepTemplates(checkout fs.FS, choices *scaffold.Choices) {
	content, _ := fs.ReadFile(checkout, config.RepositoryFile) // There may be none.
	loaded, err := config.LoadToMend(config.Sources{Repository: content})
	if err != nil {
		done.warn("the default names of branches are assumed, as the config is not valid: " + err.Error())
	}
	if branch := naming.Branch(loaded.PullRequest.Branch); branch != naming.DefaultBranch {
		choices.Branch = branch
	}
	if message := naming.Message(loaded.PullRequest.CommitMessage); message != naming.DefaultMessage {
		choices.Message = message
	}
}

// noteKeptWorkflow makes what init says true of the workflow that stays, not of the one that was asked for.
func (done *Initialized) noteKeptWorkflow(checkout fs.FS, file string, branch naming.Branch) {
	content, _ := fs.ReadFile(checkout, file) // One that cannot be read says nothing.
	workflow := scaffold.ReadWorkflow(content)
	if kept := record.Runtime(workflow.Runtime()); kept != done.Runtime && slices.Contains(runtimes.Names(), string(kept)) {
		done.Runtime = kept
		done.warn(file + " keeps its runtime, " + string(kept) + ": FACTORY_RUNTIME there sets it")
	}
	if !workflow.Hears(branch.Name("issue-1", 1)) {
		done.warn(preflight.DeafWorkflow(file, branch))
	}
}

func (done *Initialized) addStepsToRun(checkout string, app bool) {
	workflow, _ := os.ReadFile(filepath.Join(checkout, factoryWorkflow)) // One that was kept may be an older one.
	switch {
	case done.Runtime == record.RuntimeFake:
	case !runtimes.UsesCopilot(done.Runtime):
		done.addStep(providerKeysStep)
	case scaffold.ReadWorkflow(workflow).CallsCopilot():
		done.addStep(jobTokenStep)
	default:
		done.addStep(personalTokenStep)
	}
	if app {
		done.addStep("Install a GitHub App that may write contents, issues and pull requests, and read actions, checks and commit statuses. " +
			"Then: gh variable set FACTORY_APP_CLIENT_ID, and gh secret set FACTORY_APP_PRIVATE_KEY")
	} else {
		done.addStep(`In Settings > Actions > General, turn on "Allow GitHub Actions to create and approve pull requests". ` +
			"CI on those pull requests waits for a person; with init --app it starts by itself.")
	}
	if !done.LabelCreated {
		done.addStep("Create the label: gh label create " + DefaultLabel)
	}
	done.addCommitStep()
	done.addStep("Add the label " + DefaultLabel + " to an issue.")
}

func (done *Initialized) addCommitStep() {
	if len(done.Written) > 0 {
		done.addStep("Commit " + strings.Join(done.Written, " and ") + " to the default branch.")
	}
}

func (done *Initialized) addStep(step string) { done.Steps = append(done.Steps, step) }

func (done *Initialized) warn(warning string) { done.Warnings = append(done.Warnings, warning) }

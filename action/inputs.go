package action

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gh-factory/action/internal/toolkit"
	"gh-factory/controller"
	"gh-factory/controller/config"
	"gh-factory/controller/record"
)

// inputs are action.yml's, checked.
type inputs struct {
	job      controller.Job
	request  controller.Request
	handover controller.Handover
	claim    controller.Claim
	// On a pull request, these labels stand for allow-weakened, and for a kind that needs no proof.
	weakenedLabel, untestedLabel string
	label                        string
	bots                         []string
}

func readInputs(r *toolkit.Runner) (inputs, error) {
	input := func(name string) string { return strings.TrimSpace(r.Input(name)) }
	var problems []error
	limit := func(name string, whole bool) float64 {
		value, err := strconv.ParseFloat(cmp.Or(input(name), "0"), 64)
		if input(name) != "" && (err != nil || !(value > 0 && value < math.MaxInt64) || whole && value != math.Trunc(value)) {
			problems = append(problems, fmt.Errorf("the input %s is %q: give a number above 0, without a unit", name, input(name)))
		}
		return value
	}
	in := inputs{
		label: cmp.Or(input("label"), controller.DefaultLabel),
		bots:  strings.FieldsFunc(input("allowed-bots"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }),
		job:   controller.Job{Phase: controller.Phase(strings.ToLower(cmp.Or(input("phase"), "all"))), Settings: []byte(r.Input("settings"))},
		request: controller.Request{
			Target:  controller.Target{Repo: repositoryOf(r), ModelProfile: input("model-profile")},
			Runtime: record.Runtime(cmp.Or(input("runtime"), string(record.RuntimeFake))), Script: input("script"),
			Budget: config.Budget{
				MaxUSD: limit("max-usd", false), MaxTokens: int64(limit("max-tokens", true)),
				MaxMinutes: limit("max-minutes", false), MaxAttempts: int(limit("max-attempts", true)),
			},
		},
	}
	in.handover = controller.Handover{
		Admitted: controller.Upload{Run: input("run-id"), Digest: input("admit-digest")}, Built: controller.Upload{Digest: input("build-digest")},
		Repo: in.request.Repo,
		With: controller.Resumption{Runtime: in.request.Runtime, ModelProfile: in.request.ModelProfile, Script: in.request.Script, Budget: in.request.Budget},
	}
	if !slices.Contains([]controller.Phase{controller.PhaseAll, controller.PhaseAdmit, controller.PhaseBuild, controller.PhasePublish, controller.PhaseVerify, controller.PhaseWarm}, in.job.Phase) {
		problems = append(problems, fmt.Errorf("the input phase is %q: give admit, build, publish, all or verify, or else warm", input("phase")))
	}
	yes := func(name string) bool {
		value := strings.ToLower(input(name))
		if value != "" && value != "true" && value != "false" {
			problems = append(problems, fmt.Errorf("the input %s is %q: give true or false", name, input(name)))
		}
		return value == "true"
	}
	if input("pr") != "" {
		in.request.Publish = new(yes("pr"))
	}
	in.claim = controller.Claim{Repo: in.request.Repo, Kind: input("kind"), AllowWeakened: yes("allow-weakened"), TrustDependencies: yes("trust-dependencies"), Strict: yes("strict")}
	in.weakenedLabel, in.untestedLabel = input("weakened-label"), input("untested-label")
	if file := input("config"); file != "" {
		if in.job.Config = path.Clean(file); !filepath.IsLocal(file) {
			problems = append(problems, fmt.Errorf("the input config is %q: give a path inside the repository, or put YAML in the input settings", file))
		}
	}
	if in.job.Overlay = input("overlay"); in.job.Overlay != "" && !filepath.IsAbs(in.job.Overlay) {
		in.job.Overlay = filepath.Join(r.Getenv("GITHUB_WORKSPACE"), in.job.Overlay)
	}
	if workflow, _, _ := strings.Cut(r.Getenv("GITHUB_WORKFLOW_REF"), "@"); workflow != "" {
		in.job.Workflow = path.Base(workflow)
	}
	var err error
	if in.job.WorkflowRun, err = strconv.ParseInt(r.Getenv("GITHUB_RUN_ID"), 10, 64); err != nil {
		problems = append(problems, errors.New("GITHUB_RUN_ID is not set, as a runner sets it"))
	}
	return in, errors.Join(problems...)
}

// repositoryOf has the controller clone the repository for a job that did not check it out.
func repositoryOf(r *toolkit.Runner) string {
	workspace := r.Getenv("GITHUB_WORKSPACE")
	if _, err := os.Stat(filepath.Join(workspace, ".git")); err == nil {
		return workspace
	}
	return r.Getenv("GITHUB_REPOSITORY")
}

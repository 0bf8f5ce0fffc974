package pipeline_test

import (
	"slices"
	"strings"
	"testing"

	"gh-factory/controller/internal/pipeline"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
)

// walk lets every stage succeed, and lists those that the run passes until it is done.
func walk(t *testing.T, run *record.Run) string {
	t.Helper()
	var path []string
	for range 40 {
		path = append(path, string(run.Stage))
		d := next(t, run, pipeline.Entering{})
		if d.Stop == nil {
			d = next(t, &d.Run, succeed(&d.Run))
		}
		if run = &d.Run; d.Stop != nil {
			t.Fatalf("stopped after %s: %v", path, d.Stop)
		} else if d.Done {
			return strings.Join(path, " ")
		}
	}
	t.Fatalf("no end: %s", path)
	return ""
}

// succeed leaves in the record what the stage's work would.
func succeed(run *record.Run) pipeline.Outcome {
	switch run.Stage {
	case record.Split:
		said(role.Breakdown{})(run)
	case record.Tasks:
		if tasks(record.TaskFinished)(run); len(run.Attempts) > 0 {
			tasks(record.TaskIntegrated)(run)
		}
	case record.Research:
		said(role.Research{})(run)
	case record.Implement, record.Integrate:
		pending()(run)
		return made(len(run.Attempts))
	case record.Polish:
		simplified(role.Changed)(run)
		return made(len(run.Attempts))
	case record.Test:
		said(role.TestReport{Passed: true})(run)
	case record.Review:
		reviewed(true, true)(run.LastAttempt())
	case record.Publish:
		published(run)
		ci(record.CIGreen)(run)
	}
	return worked
}

func route(r record.Route) edit { return func(run *record.Run) { run.Route = r } }

func TestEveryStageIsOnARouteToDone(t *testing.T) {
	const start, judged = "prepare profile baseline ", "gate verify prove test review"
	var passed []string
	for want, run := range map[string]*record.Run{
		start + "triage refine plan approve implement " + judged:                                                   at(record.Prepare),
		start + "triage implement " + judged:                                                                       at(record.Prepare, autoRoute),
		start + "triage refine research plan approve implement gate verify prove polish " + judged + " publish ci": at(record.Prepare, needsResearch, polishOn, publishing),
		start + "split tasks integrate gate verify tasks prove test review":                                        at(record.Prepare, project),
		"prepare baseline verify prove":                                                                            at(record.Prepare, route(pipeline.Measure), polishOn, pending()),
		"research":                                                                                                 at(record.Research, route(pipeline.Standalone)),
	} {
		got := walk(t, run)
		if passed = append(passed, strings.Fields(got)...); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	for _, stage := range pipeline.Stages() {
		if !slices.Contains(passed, string(stage.State)) {
			t.Errorf("no route leads through %s", stage.State)
		}
	}
}

func TestMeasureAndStandaloneRepairNothing(t *testing.T) {
	measure, standalone := route(pipeline.Measure), route(pipeline.Standalone)
	decide(t, []row{
		{"passing checks", at(record.Verify, measure, pending()), worked, "prove, setback=false"},
		{"failing checks", at(record.Verify, measure, pending(failing)), worked, "prove, setback=true, text~make test"},
		{"proven", at(record.Prove, measure, pending()), worked, "done, setback=false"},
		{"unproven", at(record.Prove, measure, proofRequired, pending(unproven)), worked, "done, setback=true"},
		{"a conversation needs no attempt", at(record.Implement, standalone, maxAttempts(0)), pipeline.Entering{}, "implement"},
		{"and is not judged", at(record.Review, standalone), worked, "done"},
	})
}

// A job of a workflow runs only the stages whose needs it offers.
func TestNoStageHasBothGitHubAndTheWorkspaceOrAModel(t *testing.T) {
	for _, stage := range pipeline.Stages() {
		writes := stage.State == record.Publish || stage.State == record.CI
		if writes && stage.Need != pipeline.GitHub || !writes && stage.Need&pipeline.GitHub != 0 || pipeline.OnGitHub(at(stage.State)) != writes {
			t.Errorf("%s needs %b", stage.State, stage.Need)
		}
		if stage.Role != "" && stage.Need&pipeline.Model == 0 {
			t.Errorf("%s runs the %s without a model", stage.State, stage.Role)
		}
	}
	if need := pipeline.StageOf(at(record.Verify, route(pipeline.Measure))).Need; need != pipeline.Workspace {
		t.Errorf("measuring needs %b", need)
	}
}

func TestPlannedStages(t *testing.T) {
	const core = "prepare profile baseline triage refine research plan approve implement gate verify prove "
	for want, run := range map[string]*record.Run{
		core + "test review":                   at(record.Prepare),
		core + "test review publish":           at(record.Prepare, publishing, noCI),
		core + "polish test review publish ci": at(record.Prepare, publishing, polishOn),
	} {
		var got []string
		for _, stage := range pipeline.Stages() {
			if _, planned := stage.Planned(run); planned {
				got = append(got, string(stage.State))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

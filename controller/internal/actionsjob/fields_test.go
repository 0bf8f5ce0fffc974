package actionsjob

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/internal/role"
	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// sources names the job that each field of a struct comes from. The build job has the chosen
// ones only where the settings leave them open, and each part is a struct with a row of its own.
type sources struct{ build, admit, chosen, parts string }

var fieldSources = map[reflect.Type]sources{
	reflect.TypeFor[record.Run](): {
		build: "State Stage Reason Next NextStep Hold UpdatedAt Seconds Tree Sandbox Baseline Risk Verification Attempts Findings Invocations Usage Warnings Polish ModelsFrom",
		admit: `Format ID Dir CreatedAt Task Repository MirrorOf Base BaseSHA Runtime Script RouteFlag ModelProfile OwnProvider Caps Commands
			Approvals Publishing PullRequest Proof Project Parent Planning Questions Ask Applied Replay`,
		chosen: "Route Implied", parts: "Settings",
	},
	reflect.TypeFor[config.Policy]():        {admit: "Repository Route Risk Timeouts Budget Polish Proof PullRequest CI", parts: "Models"},
	reflect.TypeFor[config.Models]():        {admit: "AllowSameFamily", parts: "Triage Refiner Researcher Planner Tester Reviewer Workers"},
	reflect.TypeOf(config.Models{}.Workers): {parts: "L0 L1 L2 L3"},
	reflect.TypeFor[config.Model]():         {admit: "Reasoning Context Family Lines Provider", chosen: "Model"},
}

// fill gives every field a value other than zero.
func fill(v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(7, 0)))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
	case v.Kind() == reflect.String:
		v.SetString("built")
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

// leaveOpen gives each role a line of models, from which the build job chooses.
func leaveOpen(models reflect.Value) {
	for _, field := range models.Fields() {
		if model, ok := reflect.TypeAssert[*config.Model](field.Addr()); ok {
			model.Lines = "a line"
		} else if field.Kind() == reflect.Struct {
			leaveOpen(field)
		}
	}
}

func checkSources(t *testing.T, path string, open bool, got, built, admitted reflect.Value) {
	row := fieldSources[got.Type()]
	for field, value := range got.Fields() {
		in := func(list string) bool { return slices.Contains(strings.Fields(list), field.Name) }
		name, ofBuild, ofAdmit := path+field.Name, built.FieldByIndex(field.Index), admitted.FieldByIndex(field.Index)
		job, want := "admit", ofAdmit
		if in(row.build) || in(row.chosen) && open {
			job, want = "build", ofBuild
		}
		switch {
		case in(row.parts):
			checkSources(t, name+".", open, value, ofBuild, ofAdmit)
		case !in(row.build) && !in(row.admit) && !in(row.chosen):
			t.Errorf("%s has no source: decide whether the publish job may believe the build job's, and list it here and in validate.go", name)
		case reflect.DeepEqual(ofBuild.Interface(), ofAdmit.Interface()):
			t.Errorf("%s is the same in both jobs' records, so its source cannot be told", name)
		case !reflect.DeepEqual(value.Interface(), want.Interface()):
			t.Errorf("%s is %v, and the %s job's is %v", name, value, job, want)
		}
	}
}

func TestEachFieldOfTheRecordComesFromANamedJob(t *testing.T) {
	for _, open := range []bool{false, true} {
		built, admitted := record.Run{}, record.Run{Stage: record.Prepare}
		fill(reflect.ValueOf(&built).Elem())
		built.Stage, built.Tree, built.Polish.Green = record.Review, strings.Repeat("a", 40), 1
		built.Attempts = []record.Attempt{{Number: 1, Tree: built.Tree, Patch: "attempts/1/patch.diff"}}
		built.Invocations = []record.Invocation{{Role: role.Planner, Status: record.InvocationFinished, Artifact: []byte("{}")}}
		if open {
			admitted.Settings.Route, admitted.Settings.Models.Reviewer.Family = "auto", "another"
			leaveOpen(reflect.ValueOf(&admitted.Settings.Models).Elem())
		}
		got := built
		if err := takeWork(&got, &admitted); err != nil {
			t.Fatal(err)
		}
		checkSources(t, "", open, reflect.ValueOf(got), reflect.ValueOf(built), reflect.ValueOf(admitted))
	}
}

func TestAnUploadIsRefusedForWhatNoBuildJobDoes(t *testing.T) {
	first, second, other := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("c", 40)
	for _, c := range []struct {
		name  string
		alter func(*record.Run)
		want  string
	}{
		{"nothing", func(*record.Run) {}, ""},
		{"it has watched CI", func(r *record.Run) { r.Stage = record.CI }, "cannot reach"},
		{"it polished no attempt", func(r *record.Run) { r.Polish = &record.Polishing{Green: 3} }, "cannot reach"},
		{"it lost its attempts", func(r *record.Run) { r.Attempts = nil }, "used less"},
		{"it lost time", func(r *record.Run) { r.Seconds = 1 }, "used less"},
		{"it lost tokens", func(r *record.Run) { r.Invocations[0].Usage = agent.Usage{} }, "used less"},
		{"it rewrote an attempt", func(r *record.Run) { r.Attempts[0].Tree = other }, "attempt 1"},
		{"it has another base", func(r *record.Run) { r.Attempts[1].Parent = other }, "attempt 2"},
		{"it calls its work others'", func(r *record.Run) { r.Attempts[1].Carried = "main" }, "attempt 2"},
		{"its patch is another file", func(r *record.Run) { r.Attempts[1].Patch = "../run.json" }, "attempt 2"},
		{"its tree is a name", func(r *record.Run) { r.Attempts[1].Tree = "HEAD" }, "attempt 2"},
		{"its tree is no attempt's", func(r *record.Run) { r.Tree = other }, "no attempt"},
		{"it has no plan", func(r *record.Run) { r.Invocations[0].Artifact = nil }, "no plan"},
		{"it has no proof", func(r *record.Run) { r.Attempts[1].Proof = nil }, "proof"},
		{"its proof is another tree's", func(r *record.Run) { r.Attempts[1].Proof.Tree = first }, "proof"},
	} {
		admitted := record.Run{
			Stage: record.Implement, BaseSHA: "base", Seconds: 5, Publishing: &record.Publishing{},
			Attempts:    []record.Attempt{{Number: 1, Parent: "base", Tree: first}},
			Invocations: []record.Invocation{{Role: role.Planner, Status: record.InvocationFinished, Artifact: []byte("{}"), Usage: agent.Usage{InputTokens: new(int64(9))}}},
		}
		built := admitted
		built.Stage, built.Tree, built.Invocations = record.Publish, second, slices.Clone(admitted.Invocations)
		built.Attempts = []record.Attempt{admitted.Attempts[0], {
			Number: 2, Parent: "base", Tree: second, Patch: "attempts/2/patch.diff", Status: record.AttemptApproved,
			Review: &record.Verdict{}, Proof: &record.Proof{BaseSHA: "base", Tree: second},
		}}
		c.alter(&built)
		if err := takeWork(&built, &admitted); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gh-factory/controller/record"
)

// The limits as the docs state them.
const (
	mostCorrections = 2
	mostRounds      = 3
	mostCIRepairs   = 3
)

const sequenceScript = `widgets
github ci '[{"File": "greeting.txt", "Matches": "red", "Checks": [{"Name": "test", "Conclusion": "failure", "Log": "red"}]}, {"Checks": [{"Name": "test"}]}]'
play %d
-- project/.github/factory.yaml --
repository: {commands: {verify: ['! grep broken greeting.txt']}}
ci: {poll_interval: 20ms}
`

func TestSequences(t *testing.T) { playSequences(t, 7) }

// playSequences plays seeded sequences of role results, GitHub faults and resumes, and audits what each left on GitHub.
func playSequences(t *testing.T, seeds int) {
	t.Parallel()
	dir := t.TempDir()
	for seed := range seeds {
		if err := appendFile(filepath.Join(dir, fmt.Sprint(seed, ".txtar")), fmt.Sprintf(sequenceScript, seed)); err != nil {
			t.Fatal(err)
		}
	}
	var mu sync.Mutex
	reached := map[string]int{}
	t.Cleanup(func() {
		t.Log(reached)
		for _, wanted := range []string{"published", "withheld", "fault", "corrections", "attempts", "review_rounds", "ci", "blocked"} {
			if reached["end"] == seeds && reached[wanted] == 0 {
				t.Errorf("no sequence reached %s: change the seeds or the odds", wanted)
			}
		}
	})
	cmds := commands()
	cmds["play"] = plain(func(ts *testscript.TestScript, args []string) {
		var seed uint64
		_, err := fmt.Sscan(args[0], &seed)
		ts.Check(err)
		play(ts, newSequence(seed), func(what string) {
			mu.Lock()
			defer mu.Unlock()
			reached[what]++
		})
	}, 1, "SEED")
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setUp, Cmds: cmds})
}

// sequence is what each role does in each of its conversations.
type sequence struct {
	random      *rand.Rand
	maxAttempts int
	roles       map[string][][]any
}

type object = map[string]any

func newSequence(seed uint64) sequence {
	s := sequence{random: rand.New(rand.NewPCG(seed, 1)), roles: map[string][][]any{}}
	// Even odds would hardly ever repeat one result often enough to meet its limit.
	odds := []struct {
		implementer, reviewer string
		maxAttempts           int
	}{
		{"good red broken broken empty blocked needless", "approve approve reject late", 6},
		{"broken broken broken empty blocked", "approve", 3},
		{"good good good good broken", "reject reject reject reject late", 6},
		{"red red red red red red broken", "approve", 6},
	}[seed%4]
	s.maxAttempts = odds.maxAttempts
	findings, open := 0, false
	for turn := range 12 {
		result := s.pick(odds.implementer)
		outcome, steps := "changed", []any{object{"bash": object{"command": fmt.Sprintf("echo %s-%d > greeting.txt", result, turn)}}}
		switch result {
		case "empty":
			steps = nil
		case "needless":
			outcome, steps = "no_change_needed", nil
		case "blocked":
			outcome = "blocked"
		}
		s.add("implementer", steps, object{"outcome": outcome, "title": "Greet", "summary": "Greet."})
		s.add("tester", nil, object{"passed": s.random.IntN(2) == 0, "findings": []object{{"category": "tests", "message": "Thin."}}})

		verdict := s.pick(odds.reviewer)
		review := object{"approved": verdict == "approve"}
		if open {
			review["dispositions"] = []object{{"id": fmt.Sprint("F", findings), "status": "fixed"}}
		}
		if open = verdict != "approve"; open {
			findings++
			path := map[string]string{"reject": "greeting.txt", "late": "untouched.txt"}[verdict]
			review["findings"] = []object{{"category": "correctness", "message": fmt.Sprint("Wrong ", turn), "path": path}}
		}
		s.add("reviewer", nil, review)
	}
	return s
}

func (s sequence) pick(words string) string {
	choices := strings.Fields(words)
	return choices[s.random.IntN(len(choices))]
}

func (s sequence) add(role string, steps []any, artifact object) {
	s.roles[role] = append(s.roles[role], append(steps, object{"submit": artifact}))
}

// script puts invalid artifacts before some valid ones, afresh on each call, so that a resume can get past them.
func (s sequence) script() object {
	script := object{}
	for _, role := range []string{"implementer", "tester", "reviewer"} {
		var conversations [][]any
		for _, steps := range s.roles[role] {
			invalid := slices.Repeat([]any{object{"submit": object{"nonsense": true}}}, max(0, s.random.IntN(14)-10))
			conversations = append(conversations, slices.Concat(invalid, steps))
		}
		script[role] = conversations
	}
	return script
}

func (s sequence) fault() string {
	return fmt.Sprintf(`{"Method": "POST", "Path": %q, %s}`, s.pick("pulls$ comments$ git-receive-pack"),
		s.pick(`"Status":401 "Status":401,"After":true "Status":502,"After":true "Kind":"drop"`))
}

// play resumes as a stubborn person would, who approves nothing and raises no limit.
func play(ts *testscript.TestScript, s sequence, reach func(string)) {
	var run record.Run
	server, file := worldOf(ts).github, ts.MkAbs("../script.json")
	for turn, atLimit := 0, 0; turn < 7 && atLimit < 2 && run.State != record.Done; turn++ {
		script, err := json.Marshal(s.script())
		ts.Check(err)
		ts.Check(os.WriteFile(file, script, 0o600))
		if server.ClearFaults(); turn == 0 {
			ts.Check(server.AddFault(fmt.Sprintf(`{"Method": "POST", "Path": "pulls$", "Status": 401, "After": %s}`, s.pick("true false"))))
		} else if turn < 3 {
			ts.Check(server.AddFault(s.fault()))
		}
		args := []string{"resume", "last"}
		if run.ID == "" {
			args = []string{"run", "1", "--pr", "--max-attempts", fmt.Sprint(s.maxAttempts)}
		} else if run.Hold != nil && run.Hold.Cause == record.CauseBlocked {
			args, run.Hold = append(args, "--answer", "Go on."), nil
		}
		ts.Logf("%v: %v", args, ts.Exec("gh-factory", append(args, "--script", file, "--json")...))
		if printed := ts.ReadFile("stdout"); printed != "" {
			run = record.Run{}
			ts.Check(json.Unmarshal([]byte(printed), &run))
		}
		switch {
		case run.Hold != nil && run.Hold.Cause == record.CausePullRequest:
			reach("withheld")
			atLimit++
		case run.Hold != nil && run.Hold.Cause == record.CauseBlocked:
			reach("blocked")
		case run.Hold != nil && (run.Hold.Cause != record.CauseCI || run.Publishing.CIRepairs == mostCIRepairs):
			reach(string(run.Hold.Cause))
			atLimit++
		case run.State != record.Done && run.Stage == record.Publish:
			reach("fault")
		case run.State == record.Failed && len(run.Invocations[len(run.Invocations)-1].Corrections) == mostCorrections:
			reach("corrections")
		}
	}
	auditLimits(ts, &run, s.maxAttempts)
	if auditPushes(ts, &run) > 0 {
		reach("published")
	}
	reach("end")
}

// auditLimits counts conversations, and not the controller's own tallies.
func auditLimits(ts *testscript.TestScript, run *record.Run, maxAttempts int) {
	if attempts := len(run.Finished("implementer")); attempts > maxAttempts {
		ts.Fatalf("%d attempts, of %d allowed", attempts, maxAttempts)
	}
	for _, invocation := range run.Invocations {
		if len(invocation.Corrections) > mostCorrections {
			ts.Fatalf("%s got %d corrections", invocation.Dir, len(invocation.Corrections))
		}
	}
	rounds := 0
	for _, review := range run.Finished("reviewer") {
		if rounds++; rounds > mostRounds {
			ts.Fatalf("%s is round %d", review.Dir, rounds)
		} else if approves(ts, review) {
			rounds = 0
		}
	}
}

// auditPushes judges each commit on GitHub by its own content and by what a reviewer was shown. It returns their number.
func auditPushes(ts *testscript.TestScript, run *record.Run) int {
	git := func(args ...string) string {
		ts.Check(ts.Exec("git", append([]string{"-C", ts.Getenv("ORIGIN")}, args...)...))
		return ts.ReadFile("stdout")
	}
	trees := strings.Fields(git("log", "--format=%T", "--branches", "^main"))
	if len(trees) > 1+mostCIRepairs {
		ts.Fatalf("%d commits were pushed", len(trees))
	}
	for _, tree := range trees {
		greeting := git("show", tree+":greeting.txt")
		checked := slices.ContainsFunc(run.Attempts, func(a record.Attempt) bool { return a.Checks != nil && a.Checks.Tree == tree })
		if !checked || strings.Contains(greeting, "broken") {
			ts.Fatalf("%q was pushed without a passing check", greeting)
		}
		if !slices.ContainsFunc(run.Finished("reviewer"), func(review record.Invocation) bool {
			return approves(ts, review) && strings.Contains(ts.ReadFile(filepath.Join(run.Dir, review.Dir, "prompt.md")), "\n+"+greeting)
		}) {
			ts.Fatalf("%q was pushed without an approving review", greeting)
		}
	}
	return len(trees)
}

func approves(ts *testscript.TestScript, review record.Invocation) bool {
	var artifact struct{ Approved bool }
	ts.Check(json.Unmarshal(review.Artifact, &artifact))
	return artifact.Approved
}

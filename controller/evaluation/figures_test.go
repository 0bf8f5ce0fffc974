package evaluation

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// The values are those of Newcombe's examples for the score method (Statistics in Medicine 17, 1998).
func TestIntervalsAreWilsons(t *testing.T) {
	for _, want := range []Rate{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		if got := rateOf(want.Count, want.Of); math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 1e-4 {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestSignTestIsExactAndTwoSided(t *testing.T) {
	for split, want := range map[[2]int]float64{{0, 0}: 1, {5, 0}: 2.0 / 32, {0, 6}: 2.0 / 64, {9, 1}: 22.0 / 1024, {700, 700}: 1} {
		if got := signTest(split[0], split[1]); math.Abs(got-want) > 1e-9 {
			t.Errorf("%v: got %g, want %g", split, got, want)
		}
	}
}

// played has a letter for each case of each set-up: Solved, Wrong, stopped at a Hold, Failed, or - for one that is unfinished. Each costs $1.
func played(setups ...string) *Evaluation {
	e := &Evaluation{Format: Format, State: Done, Chosen: true}
	for i := range setups[0] {
		e.Cases = append(e.Cases, Case{Entry: Entry{Commit: fmt.Sprintf("%07d", i), Source: FromIssue}})
	}
	for s, letters := range setups {
		e.Setups = append(e.Setups, Setup{Name: fmt.Sprint("s", s)})
		for i, letter := range letters {
			e.Trials = append(e.Trials, Trial{
				Case: e.Cases[i].ID(), Setup: fmt.Sprint("s", s), Outcome: map[rune]Outcome{'S': Solved, 'W': ApprovedButWrong, 'H': Stopped, 'F': Failed}[letter],
				Passes: letter == 'S', Proof: map[rune]record.ProofStatus{'S': record.Proven, 'W': record.Unproven}[letter], Usage: agent.Usage{ModelCalls: 3}.Costing(1),
			})
		}
	}
	return e
}

func TestADifferenceIsCalledOneOnlyWhenTheSampleShowsIt(t *testing.T) {
	for setups, want := range map[string]string{
		"SSSSS WWWWW":          "this sample shows no difference (more in 0 and less in 5 of",
		"SSSSSS WWWWWW":        "less often (more in 0 and less in 6 of",
		"HHHHHH SSSSSS":        "more often (more in 6 and less in 0 of",
		"SSSSSS WWWWW-":        "this sample shows no difference (more in 0 and less in 5 of",
		"SSSSSS FFFFFF":        "not measured",
		"SSSSSS WWWWWW SSSSSS": "this sample shows no difference (more in 0 and less in 6 of",
	} {
		if got := played(strings.Fields(setups)...).Report().Comparisons[0].String(); !strings.HasPrefix(got, "s1 against s0, solved: "+want) {
			t.Errorf("%s: %s", setups, got)
		}
	}
}

func TestUnsolvedCasesArePartOfTheCostOfTheSolved(t *testing.T) {
	e := played("SSWH-")
	e.Cases[0].Source = FromCommit
	got := fmt.Sprint(e.Report().Table())
	for _, want := range []string{
		"[Solved 2 of 4, 50% (15 to 85)]", "[Approved but wrong 1 of 4,", "[Solved, of unmarked cases 1 of 3,", "[Right, when proven 2 of 2,", "[Right, when not proven 0 of 1,",
		"[Cost per solved case $2.00]", "[Calls per solved case 6.0]",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
	if e.Trials[2].Usage = (agent.Usage{ModelCalls: 1}); !strings.Contains(fmt.Sprint(e.Report().Table()), "[Cost per solved case unknown]") {
		t.Errorf("a cost that is partly unknown is shown: %v", e.Report().Table())
	}
}

func TestAFaultFlattersNoRate(t *testing.T) {
	if f := played("SWFF").Report().Figures[0]; f.Solved.Of != 4 || f.ApprovedButWrong.Of != 2 {
		t.Errorf("got %+v", f)
	}
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	const hostile = "<img src=x> @owner | [a](b)\n# heading"
	e := played("W")
	e.Setups[0].Name, e.Trials[0].Setup, e.Cases[0].Title, e.Warnings, e.Dropped = hostile, hostile, hostile, []string{hostile}, []Dropped{{Title: hostile, Reason: hostile}}
	e.Trials[0].Cause = hostile
	page := e.Report().Markdown()
	for _, active := range []string{" <img", "*<img", " [a](b)", "\n# heading"} {
		if strings.Contains(page, active) {
			t.Errorf("%q is in:\n%s", active, page)
		}
	}
}

func TestOnlyShardsOfOneCommandMerge(t *testing.T) {
	for want, alter := range map[string]func(*Evaluation){
		"differ in":            func(e *Evaluation) { e.Shard.Digest = "other" },
		"differ in their":      func(e *Evaluation) { e.Setups[0].Runtime = record.RuntimeAPI },
		"is no shard's result": func(e *Evaluation) { e.State = DryRun },
		"shard 2 stopped: cap": func(e *Evaluation) { e.State, e.Reason = Unfinished, "cap" },
	} {
		first, second := played("S"), played("W")
		first.Shard, second.Shard = Shard{1, 2, "d", 2}, Shard{2, 2, "d", 2}
		alter(second)
		whole, err := Merge([]*Evaluation{second, first}, time.Now())
		if err == nil {
			err = fmt.Errorf("%s: %s", whole.State, whole.Reason)
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

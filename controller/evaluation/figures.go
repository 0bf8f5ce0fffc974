package evaluation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cli/go-gh/v2/pkg/text"

	"gh-factory/controller/record"
	"gh-factory/runtime/agent"
)

// Report is an evaluation with what is worked out from it.
type Report struct {
	*Evaluation
	Figures     []Figures    `json:"figures"`
	Comparisons []Comparison `json:"comparisons"`
	// Caveats say what the figures do not show.
	Caveats []string `json:"caveats"`
}

// Figures are one set-up's, over the trials that were judged.
type Figures struct {
	Setup            string `json:"setup"`
	Solved           Rate   `json:"solved"`
	ApprovedButWrong Rate   `json:"approved_but_wrong"`
	Stopped          Rate   `json:"stopped"`
	Failed           Rate   `json:"failed"`
	// SolvedUnmarked is over the cases that have no mark.
	SolvedUnmarked Rate `json:"solved_unmarked"`
	// PassesIfProven and PassesIfUnproven are over the changes that have a proof.
	PassesIfProven   Rate `json:"passes_if_proven"`
	PassesIfUnproven Rate `json:"passes_if_unproven"`
	// Usage and Seconds are of all trials, solved or not.
	Usage   agent.Usage `json:"usage"`
	Seconds float64     `json:"seconds"`
}

// Comparison sets a set-up against the first, on the cases in which neither ended in a fault.
type Comparison struct {
	Setup   string `json:"setup"`
	Against string `json:"against"`
	// Measure is solved, approved_but_wrong or cost.
	Measure string `json:"measure"`
	// Cases are those in which it is known for both. More and Less count those in which the set-up has more of it than the first, or less.
	Cases int     `json:"cases"`
	More  int     `json:"more"`
	Less  int     `json:"less"`
	P     float64 `json:"p"`
	// Shown is whether the sample shows a difference.
	Shown bool `json:"shown"`
}

// Report works the figures out.
func (e *Evaluation) Report() Report {
	report := Report{Evaluation: e, Figures: []Figures{}, Comparisons: []Comparison{}, Caveats: e.caveats()}
	for i, setup := range e.Setups {
		if report.Figures = append(report.Figures, e.figuresOf(setup.Name)); i > 0 {
			report.Comparisons = append(report.Comparisons, e.compare(setup.Name, e.Setups[0].Name)...)
		}
	}
	return report
}

// judged are a set-up's trials that have an outcome.
func (e *Evaluation) judged(setup string) []Trial {
	return slices.DeleteFunc(slices.Clone(e.Trials), func(t Trial) bool { return t.Setup != setup || t.Outcome == "" })
}

func (e *Evaluation) figuresOf(setup string) Figures {
	trials := e.judged(setup)
	rate := func(counts, among func(Trial) bool) Rate {
		var count, of int
		for _, trial := range trials {
			if among(trial) {
				if of++; counts(trial) {
					count++
				}
			}
		}
		return rateOf(count, of)
	}
	is := func(outcome Outcome) func(Trial) bool { return func(t Trial) bool { return t.Outcome == outcome } }
	all, passes := func(Trial) bool { return true }, func(t Trial) bool { return t.Passes }
	f := Figures{
		Setup: setup, Solved: rate(is(Solved), all), Stopped: rate(is(Stopped), all), Failed: rate(is(Failed), all),
		// A fault must not make a set-up look safer.
		ApprovedButWrong: rate(is(ApprovedButWrong), func(t Trial) bool { return t.Outcome != Failed }),
		SolvedUnmarked: rate(is(Solved), func(t Trial) bool {
			return slices.ContainsFunc(e.Cases, func(c Case) bool { return c.ID() == t.Case && c.Marks() == nil })
		}),
		PassesIfProven:   rate(passes, func(t Trial) bool { return t.Proof.Strength() > 0 }),
		PassesIfUnproven: rate(passes, func(t Trial) bool { return t.Proof != "" && t.Proof.Strength() == 0 }),
	}
	for _, trial := range trials {
		f.Usage, f.Seconds = f.Usage.Plus(trial.Usage), f.Seconds+trial.Seconds
	}
	return f
}

// compare shares its 5% chance of a false alarm among the set-ups that are compared.
func (e *Evaluation) compare(setup, against string) (found []Comparison) {
	for _, measure := range []string{string(Solved), string(ApprovedButWrong), "cost"} {
		c := Comparison{Setup: setup, Against: against, Measure: measure}
		for _, ours := range e.judged(setup) {
			a, b := ours.amount(measure), cmp.Or(e.Trial(ours.Case, against), &Trial{}).amount(measure)
			if a == nil || b == nil {
				continue
			}
			if c.Cases++; *a > *b {
				c.More++
			} else if *a < *b {
				c.Less++
			}
		}
		c.P = signTest(c.More, c.Less)
		c.Shown = c.P < 0.05/float64(len(e.Setups)-1)
		found = append(found, c)
	}
	return found
}

// amount is nil when it is not known.
func (t Trial) amount(measure string) *float64 {
	switch {
	case t.Outcome == "" || t.Outcome == Failed:
		return nil
	case measure == "cost":
		return t.Usage.USD()
	case measure == string(t.Outcome):
		return new(1.0)
	}
	return new(0.0)
}

func (c Comparison) String() string {
	what, higher, lower := cmp.Or(Outcome(c.Measure).Words(), c.Measure), "more often", "less often"
	if c.Measure == "cost" {
		higher, lower = "higher", "lower"
	}
	if c.Cases == 0 {
		return fmt.Sprintf("%s against %s, %s: not measured", c.Setup, c.Against, what)
	}
	verdict := "this sample shows no difference"
	if c.Shown && c.More > c.Less {
		verdict = higher
	} else if c.Shown {
		verdict = lower
	}
	return fmt.Sprintf("%s against %s, %s: %s (more in %d and less in %d of %s; p = %.2g)", c.Setup, c.Against, what, verdict, c.More, c.Less, text.Pluralize(c.Cases, "case"), c.P)
}

func (e *Evaluation) caveats() []string {
	caveats := []string{}
	add := func(count int, words string) {
		if count > 0 {
			caveats = append(caveats, fmt.Sprintf(words, count, len(e.Cases)))
		}
	}
	var fromCommit, unstated int
	for _, c := range e.Cases {
		if c.Source == FromCommit {
			fromCommit++
		}
		unstated += min(len(c.Unstated), 1)
	}
	add(fromCommit, "In %d of %d cases the task is the commit message, which may give the answer away.")
	add(unstated, "In %d of %d cases the tests need what the task never states, so a right change may count as wrong.")
	if e.State == DryRun {
		return caveats
	}
	if slices.ContainsFunc(e.Setups, func(s Setup) bool { return s.Runtime == record.RuntimeFake }) {
		caveats = append(caveats, "No model ran on the fake runtime, so those figures are a rehearsal's.")
	}
	if slices.ContainsFunc(e.Setups, func(s Setup) bool { return s.Runtime != record.RuntimeFake }) {
		caveats = append(caveats, "A model may have been trained on a public repository's fixes.")
	}
	return append(caveats, "Passing the tests is not the same as being mergeable: compare the diffs.")
}

// Table has a row for each figure, and a column for each set-up. The first row has their names.
func (r Report) Table() [][]string {
	perSolved := func(format string, total func(Figures) *float64) func(Figures) string {
		return func(f Figures) string {
			if amount := total(f); f.Solved.Count == 0 {
				return "none solved"
			} else if amount != nil {
				return fmt.Sprintf(format, *amount/float64(f.Solved.Count))
			}
			return "unknown"
		}
	}
	cost := "Cost per solved case"
	if slices.ContainsFunc(r.Figures, func(f Figures) bool { return f.Usage.Computed }) {
		cost += ", computed"
	}
	var table [][]string
	for _, row := range []struct {
		name string
		cell func(Figures) string
	}{
		{"Set-up", func(f Figures) string { return f.Setup }},
		{"Solved", func(f Figures) string { return f.Solved.String() }},
		{"Approved but wrong", func(f Figures) string { return f.ApprovedButWrong.String() }},
		{"Stopped honestly", func(f Figures) string { return f.Stopped.String() }},
		{"Failed", func(f Figures) string { return f.Failed.String() }},
		{"Solved, of unmarked cases", func(f Figures) string { return f.SolvedUnmarked.String() }},
		{"Right, when proven", func(f Figures) string { return f.PassesIfProven.String() }},
		{"Right, when not proven", func(f Figures) string { return f.PassesIfUnproven.String() }},
		{cost, perSolved("$%.2f", func(f Figures) *float64 { return f.Usage.USD() })},
		{"Calls per solved case", perSolved("%.1f", func(f Figures) *float64 { return new(float64(f.Usage.ModelCalls)) })},
		{"Time per solved case", perSolved("%.0f s", func(f Figures) *float64 { return &f.Seconds })},
	} {
		cells := []string{row.name}
		for _, f := range r.Figures {
			cells = append(cells, row.cell(f))
		}
		table = append(table, cells)
	}
	return table
}

// Intervals explains the brackets of a table.
const Intervals = "Brackets hold 95% intervals. Cost, calls and time are those of all cases, divided by the number solved."

// Summary is the trial in a few words.
func (t Trial) Summary() string {
	words := t.Outcome.Words()
	if t.Cause != "" {
		words += " (" + string(t.Cause) + ")"
	}
	if t.Outcome == Stopped && t.Passes {
		words += ", with a change that passes"
	}
	if usd := t.Usage.USD(); usd != nil {
		words += fmt.Sprintf(", $%.2f", *usd)
	}
	return fmt.Sprintf("%s, %s, %.0f s", words, text.Pluralize(t.Usage.ModelCalls, "call"), t.Seconds)
}

// Summary is the report in a few words.
func (r Report) Summary() string {
	words := fmt.Sprintf("%s, %d dropped", text.Pluralize(len(r.Cases), "case"), len(r.Dropped))
	for _, f := range r.Figures {
		if f.Solved.Of > 0 {
			words += fmt.Sprintf("; %s solved %d of %d", f.Setup, f.Solved.Count, f.Solved.Of)
		}
	}
	return words
}

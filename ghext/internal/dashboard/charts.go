package dashboard

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/record"
	"gh-factory/controller/stats"
)

const (
	mostColumns = 45
	// plotTop and plotHeight are the pixels that the template leaves for columns.
	plotTop, plotHeight = 20.0, 160.0
)

type usageView struct {
	selection
	// Cost is nil when none is known, and Tokens when all of it is.
	Cost, Tokens    *chart
	Outcomes        *chart
	ByModel, ByRole []bar
	ByImplementer   []outcomeBar
}

// chart is stacked columns over time. Widths are percentages, so its text keeps its size on any screen.
type chart struct {
	Title, Top, Half, First, Last string
	Columns                       []column
	Incomplete                    bool
}

type column struct {
	X, Width   float64
	Name, Text string
	Parts      []part
	// Unknown marks one that lacks some of its figure.
	Unknown bool
}

// part is a piece of a column or a bar, from Start along its length.
type part struct {
	Class       string
	Start, Size float64
}

// bar is a role's or a model's usage. Width is its value, as a percentage of the largest.
type bar struct {
	stats.Share
	Width float64
	Text  string
}

type outcomeBar struct {
	Model, Text string
	Report      *stats.Report
	Parts       []part
}

func (s *Server) usagePage(r *http.Request) (page, error) {
	chosen, err := s.choose(r.URL.Query())
	if err != nil {
		return page{}, err
	}
	total := chosen.Report.Usage
	view := &usageView{selection: chosen, ByModel: bars(chosen.Report.ByModel, total), ByRole: bars(chosen.Report.ByRole, total)}
	counted := slices.DeleteFunc(chosen.works, func(w *stats.Work) bool {
		return w.Rehearsal != chosen.filter.Rehearsals && (chosen.filter.Rehearsals || w.Usage().Conversations == 0)
	})
	if len(counted) > 0 {
		names, periods, unit := byPeriod(counted)
		var costs, tokens, outcomes []column
		for i, works := range periods {
			report := stats.Measure(works, chosen.filter)
			costs = append(costs, amountColumn(names[i], report.Usage.USD, stats.Figure.Dollars))
			tokens = append(tokens, amountColumn(names[i], report.Usage.Tokens, stats.Figure.Count))
			parts, words := outcomeParts(report, 1)
			outcomes = append(outcomes, column{Name: names[i], Text: words, Parts: parts})
		}
		if total.USD.Known > 0 {
			view.Cost = plot("Usage value "+unit, stats.Figure.Dollars, 0.01, costs)
		}
		if total.USD.UnknownRuns > 0 && total.Tokens.Known > 0 {
			view.Tokens = plot("Tokens "+unit, stats.Figure.Count, 1, tokens)
		}
		view.Outcomes = plot("Outcomes "+unit, stats.Figure.Count, 1, outcomes)
		view.ByImplementer = byImplementer(counted, chosen.filter)
	}
	p := chosen.page("Usage", 15)
	p.Usage = view
	return p, nil
}

func amountColumn(name string, amount stats.Figure, word func(stats.Figure) string) column {
	return column{Name: name, Text: word(amount), Parts: []part{{Class: "cost", Size: amount.Known}}, Unknown: amount.UnknownRuns > 0}
}

// byPeriod groups works by local days, in as few at a time as fit the chart.
func byPeriod(works []*stats.Work) (names []string, periods [][]*stats.Work, unit string) {
	const day = 24 * 60 * 60
	dayOf := func(w *stats.Work) int {
		year, month, date := w.CreatedAt.Local().Date()
		return int(time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Unix() / day)
	}
	first, last := math.MaxInt, math.MinInt
	for _, w := range works {
		first, last = min(first, dayOf(w)), max(last, dayOf(w))
	}
	first = min(first, last-6)
	days, unit := 1, "by day"
	if last-first >= mostColumns {
		days = 7 * ((last-first)/(7*mostColumns) + 1)
		unit = fmt.Sprintf("in periods of %d days", days)
	}
	periods = make([][]*stats.Work, (last-first)/days+1)
	for _, w := range works {
		i := (dayOf(w) - first) / days
		periods[i] = append(periods[i], w)
	}
	for i := range periods {
		names = append(names, time.Unix(int64(first+i*days)*day, 0).UTC().Format("2 Jan 2006"))
	}
	return names, periods, unit
}

// outcomeParts lays the outcomes end to end, at scale for each run.
func outcomeParts(report *stats.Report, scale float64) (parts []part, text string) {
	var words []string
	var start float64
	for _, count := range report.Outcomes {
		if size := float64(count.Runs) * scale; size > 0 {
			parts, start = append(parts, part{string(count.Outcome), start, size}), start+size
			words = append(words, fmt.Sprint(count.Runs, " ", strings.ReplaceAll(string(count.Outcome), "_", " ")))
		}
	}
	if words == nil {
		return nil, "no runs"
	}
	return parts, strings.Join(words, ", ")
}

// plot turns amounts into pixels, on an axis whose half is a round number, and at least least.
func plot(title string, word func(stats.Figure) string, least float64, columns []column) *chart {
	half := least
	for _, c := range columns {
		for _, p := range c.Parts {
			half = max(half, (p.Start+p.Size)/2)
		}
	}
	magnitude := math.Pow10(int(math.Floor(math.Log10(half))))
	half = math.Ceil(half/magnitude) * magnitude
	scale, slot := plotHeight/(2*half), 100/float64(len(columns))
	for i := range columns {
		c := &columns[i]
		c.X, c.Width = slot*(float64(i)+0.15), slot*0.7
		for j, p := range c.Parts {
			c.Parts[j] = part{p.Class, plotTop + plotHeight - (p.Start+p.Size)*scale, p.Size * scale}
		}
	}
	return &chart{
		title, word(stats.Figure{Known: 2 * half}), word(stats.Figure{Known: half}), columns[0].Name, columns[len(columns)-1].Name, columns,
		slices.ContainsFunc(columns, func(c column) bool { return c.Unknown }),
	}
}

// bars measure tokens when no cost is known.
func bars(shares []stats.Share, total stats.Usage) (all []bar) {
	largest := 0.0
	for _, share := range shares {
		b := bar{share, share.USD.Known, share.USD.Dollars()}
		if total.USD.Known == 0 {
			b.Width, b.Text = share.Tokens.Known, share.Tokens.Count()+" tokens"
		}
		all, largest = append(all, b), max(largest, b.Width)
	}
	for i := range all {
		all[i].Width *= 100 / max(largest, 1e-9)
	}
	return all
}

// byImplementer puts a run under the model that first implemented it. A project has many, and is left out.
func byImplementer(works []*stats.Work, filter stats.Filter) (all []outcomeBar) {
	groups := map[string][]*stats.Work{}
	for _, w := range works {
		if i := slices.IndexFunc(w.Uses, func(use record.Use) bool { return use.Role == "implementer" }); i >= 0 && !w.Project && !w.Rehearsal {
			groups[w.Uses[i].Model] = append(groups[w.Uses[i].Model], w)
		}
	}
	for model, group := range groups {
		report := stats.Measure(group, filter)
		parts, words := outcomeParts(report, 100/float64(report.Runs))
		all = append(all, outcomeBar{model, words, report, parts})
	}
	slices.SortFunc(all, func(a, b outcomeBar) int { return strings.Compare(a.Model, b.Model) })
	return all
}

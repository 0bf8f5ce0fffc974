package dashboard

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"gh-factory/controller/evaluation"
	"gh-factory/controller/record"
)

// evalView is the list of evaluations, one of them, or one of its cases.
type evalView struct {
	All        []evaluation.Report
	Unreadable []error
	Report     *evaluation.Report
	Plot       *scatter
	Case       *evaluation.Case
	Real       patchView
	// Trials are those of the case, or of all cases in their order.
	Trials map[string][]trialView
}

type trialView struct {
	evaluation.Trial
	// Here is whether this machine has the run.
	Here  bool
	Patch patchView
}

type patchView struct {
	Rows  []row
	Error error
}

// scatter has a point for each set-up. X is a percentage, and the others are pixels.
type scatter struct {
	Axis, Right string
	Points      []point
}

type point struct {
	Name, Text      string
	X, Y, Low, High float64
}

func (s *Server) evaluationsPage(*http.Request) (page, error) {
	all, unreadable, err := s.controller.Evaluations()
	return page{Title: "Evaluations", Poll: 15, Eval: &evalView{All: all, Unreadable: unreadable}}, err
}

func (s *Server) evaluationPage(r *http.Request) (page, error) {
	if !record.IsID(r.PathValue("id")) {
		return page{}, notFound{errors.New("that is not an evaluation's id")}
	}
	report, err := s.controller.Evaluation(r.PathValue("id"))
	if err != nil {
		return page{}, notFound{err}
	}
	view := &evalView{Report: &report.Report, Plot: plotSetups(report.Figures), Trials: map[string][]trialView{}}
	if id := r.PathValue("case"); id != "" {
		i := slices.IndexFunc(report.Cases, func(c evaluation.Case) bool { return c.ID() == id })
		if i < 0 {
			return page{}, notFound{errors.New("the evaluation has no such case")}
		}
		view.Case, view.Real = &report.Cases[i], patchOf(report.Cases[i].Diff)
	}
	for _, c := range report.Cases {
		for _, setup := range report.Setups {
			shown := trialView{Trial: evaluation.Trial{Setup: setup.Name}}
			if trial := report.Trial(c.ID(), setup.Name); trial != nil && record.IsID(trial.Run) {
				_, missing := s.controller.Load(trial.Run)
				shown = trialView{Trial: *trial, Here: missing == nil}
			}
			if view.Case != nil && view.Case.ID() == c.ID() {
				shown.Patch = patchOf(shown.Diff)
			}
			view.Trials[c.ID()] = append(view.Trials[c.ID()], shown)
		}
	}
	return page{Title: "Evaluation " + report.ID, Poll: 15, Eval: view}, nil
}

func patchOf(diff string) patchView {
	rows, err := parseRows([]byte(diff))
	if len(rows) > rowsOnPage {
		rows, err = rows[:rowsOnPage], fmt.Errorf("it has more than %d lines", rowsOnPage)
	}
	return patchView{rows, err}
}

// plotSetups counts calls in the place of dollars unless every set-up's cost is known. It is nil before any trial is judged.
func plotSetups(all []evaluation.Figures) *scatter {
	all = slices.DeleteFunc(slices.Clone(all), func(f evaluation.Figures) bool { return f.Solved.Of == 0 })
	if len(all) == 0 {
		return nil
	}
	plot, format, total := &scatter{Axis: "cost per case"}, "$%.2f", func(f evaluation.Figures) float64 { return *f.Usage.USD() }
	if slices.ContainsFunc(all, func(f evaluation.Figures) bool { return f.Usage.USD() == nil }) {
		plot.Axis, format, total = "model calls per case, as a cost is unknown", "%.1f calls", func(f evaluation.Figures) float64 { return float64(f.Usage.ModelCalls) }
	}
	height := func(share float64) float64 { return plotTop + plotHeight*(1-share) }
	right := 0.01
	for _, f := range all {
		each := total(f) / float64(f.Solved.Of)
		right = max(right, 1.3*each)
		plot.Points = append(plot.Points, point{f.Setup, f.Solved.String() + " at " + fmt.Sprintf(format, each), each, height(f.Solved.Share()), height(f.Solved.Low), height(f.Solved.High)})
	}
	for i := range plot.Points {
		plot.Points[i].X *= 100 / right
	}
	plot.Right = fmt.Sprintf(format, right)
	return plot
}

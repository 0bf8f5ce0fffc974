package dashboard

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/record"
	"gh-factory/controller/stats"
)

const (
	runsOnPage   = 50
	faultsOnPage = 5
)

// selection is what the filters chose.
type selection struct {
	Query        url.Values
	Repositories []string
	Report       *stats.Report
	// Faults are the first few of the Unreadable records.
	Faults     []error
	Unreadable int
	Empty      bool
	// BadFilter says why nothing was chosen. The form stays as it was filled in.
	BadFilter error
	filter    stats.Filter
	works     []*stats.Work
}

func (s *Server) choose(query url.Values) (selection, error) {
	filter, badFilter := stats.NewFilter(query.Get("repo"), query.Get("since"), query.Get("until"), time.Now())
	filter.Rehearsals = query.Has("rehearsals")
	s.reading.Lock()
	defer s.reading.Unlock()
	history, unreadable, err := s.controller.History()
	repositories := map[string]bool{}
	for _, run := range history {
		repositories[run.Repository()] = true
	}
	if chosen := query.Get("repo"); chosen != "" {
		repositories[chosen] = true
	}
	works := stats.Select(history, filter)
	return selection{
		Query: query, Repositories: slices.Sorted(maps.Keys(repositories)), Report: stats.Measure(works, filter),
		Faults: unreadable[:min(len(unreadable), faultsOnPage)], Unreadable: len(unreadable), Empty: len(history) == 0, BadFilter: badFilter, filter: filter, works: works,
	}, err
}

// page carries the filters that are set on to the other page.
func (s selection) page(title string, poll int) page {
	p := page{Title: title, Poll: poll, filters: maps.Clone(s.Query)}
	maps.DeleteFunc(p.filters, func(key string, _ []string) bool {
		return key == "page" || key != "rehearsals" && s.Query.Get(key) == ""
	})
	if s.BadFilter != nil {
		p.Poll, p.status = 0, http.StatusBadRequest
	}
	return p
}

// InputType is text for an age or a mistake, which a date field would show as empty.
func (s selection) InputType(name string) string {
	if _, err := time.Parse(time.DateOnly, s.Query.Get(name)); err != nil && s.Query.Get(name) != "" {
		return "text"
	}
	return "date"
}

// Only links to the runs of one outcome, under the same filters.
func (s selection) Only(outcome string) string {
	query := maps.Clone(s.Query)
	query.Set("outcome", outcome)
	query.Del("page")
	query.Del("q")
	return "/?" + query.Encode()
}

type listView struct {
	selection
	Runs  []*stats.Work
	Pager pager
}

func (s *Server) listPage(r *http.Request) (page, error) {
	query := r.URL.Query()
	chosen, err := s.choose(query)
	outcome, words := record.Outcome(query.Get("outcome")), strings.TrimSpace(query.Get("q"))
	found := slices.DeleteFunc(chosen.works, func(w *stats.Work) bool {
		return outcome != "" && w.Outcome != outcome || words != "" && !w.Mentions(words)
	})
	view := &listView{selection: chosen}
	view.Runs, view.Pager = paginate(found, runsOnPage, numberIn(query, "page"), r.URL.Query(), "Runs")
	p := chosen.page("Runs", 5)
	p.List = view
	return p, err
}

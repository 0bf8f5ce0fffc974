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
	filter     stats.Filter
	works      []*stats.Work
}

func (s *Server) choose(query url.Values) (selection, error) {
	filter, err := stats.NewFilter(query.Get("repo"), query.Get("since"), query.Get("until"), time.Now())
	if err != nil {
		return selection{}, refusal{err, http.StatusBadRequest}
	}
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
		Faults: unreadable[:min(len(unreadable), faultsOnPage)], Unreadable: len(unreadable), Empty: len(history) == 0, filter: filter, works: works,
	}, err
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
	outcome, words := record.Outcome(query.Get("outcome")), strings.ToLower(strings.TrimSpace(query.Get("q")))
	found := slices.DeleteFunc(chosen.works, func(w *stats.Work) bool {
		return outcome != "" && w.Outcome != outcome || words != "" && !strings.Contains(strings.ToLower(w.Title+"\n"+w.ID), words)
	})
	view := &listView{selection: chosen}
	view.Runs, view.Pager = paginate(found, runsOnPage, numberIn(query, "page"), r.URL.Query(), "Runs")
	return page{Title: "Runs", Poll: 5, List: view}, err
}

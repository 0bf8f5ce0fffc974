package stats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gh-factory/controller/record"
)

// Figure is a sum of what was reported, with the number of runs that left some of it unreported.
type Figure struct {
	Known       float64
	UnknownRuns int
	// counted is the last run among UnknownRuns.
	counted *Work
}

func (f *Figure) add(w *Work, amount float64) {
	if amount != record.Unreported {
		f.Known += amount
	} else if f.counted != w {
		f.UnknownRuns, f.counted = f.UnknownRuns+1, w
	}
}

// MarshalJSON writes null, not zero, when nothing is known.
func (f Figure) MarshalJSON() ([]byte, error) {
	known := strconv.FormatFloat(f.Known, 'g', 12, 64) // That hides the error of summing floats.
	if f.Known == 0 && f.UnknownRuns > 0 {
		known = "null"
	}
	return fmt.Appendf(nil, `{"known":%s,"unknown_runs":%d}`, known, f.UnknownRuns), nil
}

// Dollars is "$1.20", "≥ $1.20" when some is unknown, or "unknown".
func (f Figure) Dollars() string { return record.Dollars(f.Known, f.UnknownRuns > 0) }

// Count is like Dollars, for tokens and requests.
func (f Figure) Count() string {
	words := fmt.Sprintf("%.5g", f.Known)
	switch {
	case f.Known >= 1e9:
		words = fmt.Sprintf("%.1fB", f.Known/1e9)
	case f.Known >= 1e6:
		words = fmt.Sprintf("%.1fM", f.Known/1e6)
	case f.Known >= 1e4:
		words = fmt.Sprintf("%.1fk", f.Known/1e3)
	}
	return record.Partly(words, f.Known, f.UnknownRuns > 0)
}

// Usage is what conversations took. USD is their usage value, which is not an invoice.
type Usage struct {
	Conversations   int     `json:"conversations"`
	Seconds         float64 `json:"seconds"`
	Tokens          Figure  `json:"tokens"`
	USD             Figure  `json:"usd"`
	PremiumRequests Figure  `json:"premium_requests"`
	// ComputedUSD is the part of USD that comes from prices, and not from a server.
	ComputedUSD float64 `json:"computed_usd,omitempty"`
}

// Computed words that part, and is empty when there is none.
func (u Usage) Computed() string {
	if u.ComputedUSD == 0 {
		return ""
	}
	return record.Dollars(u.ComputedUSD, false) + " computed from prices"
}

func (u *Usage) add(w *Work, use record.Use) {
	u.Conversations, u.Seconds = u.Conversations+1, u.Seconds+use.Seconds
	u.Tokens.add(w, use.Tokens)
	u.USD.add(w, use.USD)
	u.PremiumRequests.add(w, use.PremiumRequests)
	if use.Computed {
		u.ComputedUSD += max(use.USD, 0)
	}
}

// Share is the usage of one role or model.
type Share struct {
	Name string `json:"name"`
	Usage
}

// addShare searches a list, as there are few roles and models.
func addShare(shares []Share, name string, w *Work, use record.Use) []Share {
	i := slices.IndexFunc(shares, func(share Share) bool { return share.Name == name })
	if i < 0 {
		i, shares = len(shares), append(shares, Share{Name: name})
	}
	shares[i].add(w, use)
	return shares
}

func sortShares(shares []Share) {
	slices.SortFunc(shares, func(a, b Share) int {
		return cmp.Or(cmp.Compare(b.USD.Known, a.USD.Known), cmp.Compare(b.Tokens.Known, a.Tokens.Known), cmp.Compare(a.Name, b.Name))
	})
}

// Rate is Count in Of.
type Rate struct{ Count, Of int }

func (r *Rate) add(counts bool) {
	if r.Of++; counts {
		r.Count++
	}
}

// Percent is "n/a" when there is nothing to count.
func (r Rate) Percent() string {
	if r.Of == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%.3g%%", math.Floor(1000*float64(r.Count)/float64(r.Of))/10)
}

// MarshalJSON adds the rate, from 0 to 1, which is null when there is nothing to count.
func (r Rate) MarshalJSON() ([]byte, error) {
	var rate *float64
	if r.Of > 0 {
		rate = new(float64(r.Count) / float64(r.Of))
	}
	return json.Marshal(struct {
		Count int      `json:"count"`
		Of    int      `json:"of"`
		Rate  *float64 `json:"rate"`
	}{r.Count, r.Of, rate})
}

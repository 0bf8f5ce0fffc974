package config

import (
	"cmp"
	_ "embed"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"gh-factory/runtime/agent"
)

// PricesDate is when the packaged prices were true.
const PricesDate = "2026-12-29"

//go:embed packaged/prices.yaml
var packagedPrices []byte

// Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input" json:"input"`
	Cached float64 `yaml:"cached" json:"cached"`
	Output float64 `yaml:"output" json:"output"`
	// CacheWrite is nil for the vendors' usual quarter more than Input.
	CacheWrite *float64 `yaml:"cache_write,omitempty" json:"cache_write,omitempty"`
}

// Of gives a usage the cost of its tokens, marked as computed. One whose tokens are unknown stays as it is.
func (p Price) Of(usage agent.Usage) agent.Usage {
	if usage.Tokens() == nil {
		return usage
	}
	figure := func(tokens *int64) float64 { return float64(*cmp.Or(tokens, new(int64))) }
	read, written := figure(usage.CacheReadTokens), figure(usage.CacheWriteTokens)
	fresh := max(figure(usage.InputTokens)-read-written, 0)
	usage.Computed = true
	return usage.Costing((fresh*p.Input + read*p.Cached + written**cmp.Or(p.CacheWrite, new(1.25*p.Input)) + figure(usage.OutputTokens)*p.Output) / 1e6)
}

// Prices are by model. They serve estimates, and the caps where a server reports no cost.
type Prices map[string]Price

// For looks in these prices and then in the packaged ones. Vendors spell one model in several ways, as in
// claude-opus-5.5, claude-opus-5-5-20260101 and anthropic/claude-opus-5.5, and any of them is found.
// A price that has a prefix is one seller's, and serves only that name.
func (p Prices) For(model string) (Price, bool) {
	if price, found := p[model]; found {
		return price, true
	}
	wanted := readName(model)
	for _, table := range []Prices{p, packagedTable()} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if other := readName(name); !strings.Contains(name, "/") && other.line == wanted.line && slices.Equal(other.version, wanted.version) {
				return table[name], true
			}
		}
	}
	return Price{}, false
}

var packagedTable = sync.OnceValue(func() (all Prices) {
	if err := yaml.Unmarshal(packagedPrices, &all); err != nil {
		panic(err)
	}
	return all
})

// OverPackaged returns the packaged prices, with these in their place.
//
// Deprecated: use For, which also finds a name's other spellings.
func (p Prices) OverPackaged() Prices {
	all := maps.Clone(packagedTable())
	maps.Copy(all, p)
	return all
}

// catalogue is every model that has a packaged price.
var catalogue = sync.OnceValue(func() (models []agent.Model) {
	for _, name := range slices.Sorted(maps.Keys(packagedTable())) {
		models = append(models, unlimited(name))
	}
	return models
})

// usualPrice is what a model's output costs, or else that of the newest of its line. It tells a model's class, and is no estimate.
func usualPrice(model string) (dollars float64, known bool) {
	price, known := packagedTable()[model]
	if !known {
		newest, _ := newestOf(readName(model).line, catalogue())
		price, known = packagedTable()[newest.Name]
	}
	return price.Output, known
}

func prices(node *yaml.Node) (Prices, error) {
	var given map[string]map[string]float64
	shape := errors.New("must give each model's dollars for a million tokens, as in claude-opus-5.5: {input: 4, cached: 0.2, output: 20}")
	if isNull(node) || node.Decode(&given) != nil {
		return nil, shape
	}
	table := Prices{}
	for model, figures := range given {
		// Without a price of their own, cached tokens cost as much as others.
		if _, priced := figures["cached"]; !priced && figures != nil {
			figures["cached"] = figures["input"]
		}
		required := slices.DeleteFunc(slices.Sorted(maps.Keys(figures)), func(name string) bool { return name == "cache_write" })
		if !slices.Equal(required, []string{"cached", "input", "output"}) ||
			slices.ContainsFunc(slices.Collect(maps.Values(figures)), func(n float64) bool { return !(n >= 0) || math.IsInf(n, 0) }) {
			return nil, shape
		}
		price := Price{Input: figures["input"], Cached: figures["cached"], Output: figures["output"]}
		if written, given := figures["cache_write"]; given {
			price.CacheWrite = &written
		}
		table[model] = price
	}
	return table, nil
}

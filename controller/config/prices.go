package config

import (
	"cmp"
	_ "embed"
	"errors"
	"maps"
	"math"
	"slices"

	"gopkg.in/yaml.v3"
)

// PricesDate is when the packaged prices were true.
const PricesDate = "2026-09-07"

//go:embed packaged/prices.yaml
var packagedPrices []byte

// Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `yaml:"input" json:"input"`
	Cached float64 `yaml:"cached" json:"cached"`
	Output float64 `yaml:"output" json:"output"`
}

// Prices are by model. They serve estimates alone, and no cap.
type Prices map[string]Price

// OverPackaged returns the packaged prices, with these in their place.
func (p Prices) OverPackaged() Prices {
	var all Prices
	if err := yaml.Unmarshal(packagedPrices, &all); err != nil {
		panic(err)
	}
	maps.Copy(all, p)
	return all
}

// dearestFirst lets a substitute be of a like class.
func dearestFirst() []string {
	all := Prices{}.OverPackaged()
	return slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(cmp.Compare(all[b].Output, all[a].Output), cmp.Compare(a, b)) })
}

func prices(node *yaml.Node) (Prices, error) {
	var given map[string]map[string]float64
	shape := errors.New("must give each model's dollars for a million tokens, as in gpt-5.5: {input: 5, cached: 0.5, output: 30}")
	if isNull(node) || node.Decode(&given) != nil {
		return nil, shape
	}
	table := Prices{}
	for model, figures := range given {
		// Without a price of their own, cached tokens cost as much as others.
		if _, priced := figures["cached"]; !priced && figures != nil {
			figures["cached"] = figures["input"]
		}
		if !slices.Equal(slices.Sorted(maps.Keys(figures)), []string{"cached", "input", "output"}) ||
			slices.ContainsFunc(slices.Collect(maps.Values(figures)), func(n float64) bool { return !(n >= 0) || math.IsInf(n, 0) }) {
			return nil, shape
		}
		table[model] = Price{figures["input"], figures["cached"], figures["output"]}
	}
	return table, nil
}

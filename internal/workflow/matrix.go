package workflow

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rhysd/actionlint"

	"gh-factory/runtime/lazy"
)

// mostLegs is GitHub's limit.
const mostLegs = 256

var (
	otherSystem = lazy.Regexp(`(?i)windows|macos|\bosx\b|darwin|bsd`)
	// unusual legs test a toolchain or a mode that a developer's machine is unlikely to have.
	unusual = lazy.Regexp(`(?i)nightly|beta|alpha|canary|\bhead\b|\btip\b|-dev\b|experimental|pypy|graal|jruby|truffle|\dt$|valgrind|sanit|[atm]san\b|ubsan|miri|` +
		`\barm|aarch|i[36]86|s390|ppc|riscv|wasm|musl|clang|cross|lowest|minimal|msrv|oldest|deno|\bbun\b`)
)

func valueOf(raw actionlint.RawYAMLValue) (v value) {
	switch raw := raw.(type) {
	case *actionlint.RawYAMLString:
		v.text = scope{}.fill(raw.Value)
	case *actionlint.RawYAMLArray:
		for _, item := range raw.Elems {
			v.items = append(v.items, valueOf(item))
		}
	case *actionlint.RawYAMLObject:
		v.fields = map[string]value{}
		for name, field := range raw.Props {
			v.fields[name] = valueOf(field)
		}
	}
	return v
}

func combinations(given *actionlint.MatrixCombinations) (all []map[string]value) {
	for _, combination := range cmp.Or(given, &actionlint.MatrixCombinations{}).Combinations {
		fields := map[string]value{}
		for name, assign := range combination.Assigns {
			fields[name] = valueOf(assign.Value)
		}
		all = append(all, fields)
	}
	return all
}

// legsOf expands a matrix as GitHub does: exclude first, and then include, which extends the legs that it fits, or else adds one.
func legsOf(job *actionlint.Job) (legs []value) {
	if job.Strategy == nil || job.Strategy.Matrix == nil {
		return []value{{}}
	}
	matrix := job.Strategy.Matrix
	if len(matrix.Rows) > 0 {
		legs = []value{{}}
	}
	for _, name := range slices.Sorted(maps.Keys(matrix.Rows)) {
		choices := []value{{text: Unknown}}
		if row := matrix.Rows[name]; len(row.Values) > 0 {
			choices = valueOf(&actionlint.RawYAMLArray{Elems: row.Values}).items
		}
		var wider []value
		for _, leg := range legs {
			for _, choice := range choices[:min(len(choices), mostLegs-len(wider))] {
				fields := map[string]value{name: choice}
				maps.Copy(fields, leg.fields)
				wider = append(wider, value{fields: fields})
			}
		}
		legs = wider
	}
	fits := func(leg value, fields map[string]value) bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(name string) bool {
			return matrix.Rows[name] != nil && !slices.Equal(leg.fields[name].words(), fields[name].words())
		})
	}
	for _, excluded := range combinations(matrix.Exclude) {
		legs = slices.DeleteFunc(legs, func(leg value) bool { return fits(leg, excluded) })
	}
	original := slices.Clip(legs)
	for _, included := range combinations(matrix.Include) {
		added := false
		for _, leg := range original {
			if fits(leg, included) {
				maps.Copy(leg.fields, included)
				added = true
			}
		}
		if !added {
			legs = append(legs, value{fields: included})
		}
	}
	if len(legs) == 0 {
		return []value{{text: Unknown}}
	}
	return legs
}

// rank prefers a leg that can run, then an ordinary one, and then the one with the most steps. Of equals, the first counts.
type rank struct{ obstacles, oddities, steps int }

func rankOf(leg value, jobs []Job) (r rank) {
	for _, word := range leg.words() {
		if unusual().MatchString(word) {
			r.oddities++
		}
	}
	for _, job := range jobs {
		if r.steps += len(slices.DeleteFunc(slices.Clone(job.Steps), func(s Step) bool { return s.Run == "" })); job.Obstacle != "" {
			r.obstacles++
		}
	}
	return r
}

func (r rank) compare(other rank) int {
	return cmp.Or(other.obstacles-r.obstacles, other.oddities-r.oddities, r.steps-other.steps)
}

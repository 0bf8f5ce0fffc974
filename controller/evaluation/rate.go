package evaluation

import (
	"fmt"
	"math"
)

// Rate is a share, with its 95% Wilson interval.
type Rate struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func rateOf(count, of int) Rate {
	if of == 0 {
		return Rate{High: 1}
	}
	const z = 1.959964
	n, p := float64(of), float64(count)/float64(of)
	middle, half := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return Rate{count, of, max(0, (middle-half)/(1+z*z/n)), min(1, (middle+half)/(1+z*z/n))}
}

// Share is 0 for a rate of nothing.
func (r Rate) Share() float64 { return float64(r.Count) / float64(max(r.Of, 1)) }

func (r Rate) String() string {
	if r.Of == 0 {
		return "no case"
	}
	return fmt.Sprintf("%d of %d, %.0f%% (%.0f to %.0f)", r.Count, r.Of, 100*r.Share(), 100*r.Low, 100*r.High)
}

// signTest is the chance that tosses of a fair coin split at least this unevenly, either way.
func signTest(a, b int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	n, tail := a+b, 0.0
	for k := range min(a, b) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(1, 2*tail)
}

package toolbox

import (
	"math/rand/v2"
	"testing"
)

func TestMatcherAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	join := func(count int, pieces ...string) (text string) {
		for range count {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 5000 {
		expression := join(1, "", "(?i)") + join(4, "a", "sk", "B", "é", "|", "(a|Sk)", "(sk)?", "b*", "a+", ".", `\b`, "[ab]", "(a|)", "k{0,2}")
		m, err := newMatcher(expression)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			if text := join(6, "a", "A", "b", "B", "sk", "SK", "ſ\u212a", "É", "é", " ", "\xff"); m.matches(text) != m.MatchString(text) {
				t.Fatalf("%s disagrees on %q", expression, text)
			}
		}
	}
}

package mask

import (
	"fmt"
	"slices"
	"strings"
)

// Check returns an error, in words for the model, if a text that it wrote copies
// a mask. old is the text that it replaces, if any.
func (g *Guard) Check(old, text string) error {
	copied, found := g.firstCopy(old, text)
	if !found {
		return nil
	}
	// The line is not quoted, as an edit may have put a secret back in it.
	return fmt.Errorf("on line %d, %s stands for text that is hidden from you; the files hold the real text. "+
		"To change such a line, use edit and quote it as it was shown, which keeps that text. For new code, write out what you mean. %s",
		strings.Count(text[:copied.start], "\n")+1, copied.form, copied.howToEscape())
}

func (p place) howToEscape() string {
	return fmt.Sprintf("If you do mean %s itself, write %s.", p.form, escapeOpen+p.form+escapeClose)
}

func (g *Guard) firstCopy(old, text string) (copied place, found bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.hidden) == 0 {
		return place{}, false
	}
	written := g.suspects(text)
	if len(written) == 0 {
		return place{}, false
	}
	held, lost := g.suspects(old), g.loses(old, text)
	if !lost && len(written) <= len(held) {
		return place{}, false
	}
	heldLines := map[string]int{}
	for _, p := range held {
		heldLines[p.line]++
	}
	for _, p := range written {
		switch {
		case heldLines[p.line] > 0:
			// Such a line may be repeated, unless that is in the place of hidden text.
			if lost {
				heldLines[p.line]--
			}
		case lost, !g.alsoReal, slices.ContainsFunc(p.neighbours(), func(n neighbour) bool { return g.neighbours[n] }):
			return p, true
		}
	}
	return place{}, false
}

// suspects leaves out escapes, and forms that no mask has had, such as a banner's long row of asterisks.
func (g *Guard) suspects(text string) []place {
	return slices.DeleteFunc(g.places(text), func(p place) bool {
		_, shown := g.hidden[p.form]
		return p.escaped || !shown && p.form != g.mask
	})
}

// loses reports whether text has less of some hidden text than old had.
func (g *Guard) loses(old, text string) bool {
	for _, texts := range g.hidden {
		if slices.ContainsFunc(texts, func(hidden string) bool { return strings.Count(text, hidden) < strings.Count(old, hidden) }) {
			return true
		}
	}
	return false
}

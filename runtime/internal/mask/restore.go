package mask

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Edit replaces Old with New.
type Edit struct{ Old, New string }

// Restore returns an edit of text with the real text in the place of the masks that it
// quotes and keeps. One that it cannot place stays as it is, for Check to find.
func (g *Guard) Restore(text string, edit Edit) (Edit, error) {
	quoted := g.places(edit.Old)
	if len(quoted) == 0 {
		return edit, nil
	}
	pattern, err := regexp.Compile(g.patternFor(text, edit.Old, quoted))
	if err != nil {
		return edit, fmt.Errorf("old_str cannot be matched with %s in it: quote less around that", g.mask)
	}
	matches := pattern.FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		return edit, nil
	}
	// Matches that are alike are the caller's to report, with their lines.
	if slices.ContainsFunc(matches, func(match []string) bool { return match[0] != matches[0][0] }) {
		return edit, fmt.Errorf("old_str has %d matches, as %s stands for more than one text: add surrounding lines to make it unique", len(matches), g.mask)
	}
	for i := range quoted {
		quoted[i].hides = matches[0][i+1]
	}
	kept := g.places(edit.New)
	var out strings.Builder
	next := 0
	for i, p := range kept {
		inSamePosition := -1
		if len(kept) == len(quoted) {
			inSamePosition = i
		}
		if hidden, found := p.origin(quoted, inSamePosition); found && !p.escaped {
			out.WriteString(edit.New[next:p.start] + hidden)
			next = p.end
		}
	}
	return Edit{Old: matches[0][0], New: out.String() + edit.New[next:]}, nil
}

// patternFor lets each mask in old match itself, or a text that it was seen to hide.
// A plain wildcard could not tell where `f(a, ******` ends.
func (g *Guard) patternFor(text, old string, quoted []place) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var pattern strings.Builder
	next, plainEscapes := 0, g.HasEscape(text)
	for _, p := range quoted {
		choices := []string{regexp.QuoteMeta(p.form)}
		switch {
		case p.escaped && !plainEscapes:
			p.start, p.end = p.start-len(escapeOpen), p.end+len(escapeClose)
		case !p.escaped:
			for _, hidden := range g.hidden[p.form] {
				if strings.Contains(text, hidden) {
					choices = append(choices, regexp.QuoteMeta(hidden))
				}
			}
		}
		// One hidden text may begin with another.
		slices.SortStableFunc(choices, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		fmt.Fprintf(&pattern, "%s(%s)", regexp.QuoteMeta(old[next:p.start]), strings.Join(choices, "|"))
		next = p.end
	}
	return pattern.String() + regexp.QuoteMeta(old[next:])
}

// origin returns what the quoted mask that is most like p hides. Its position,
// which is -1 when masks were added or dropped, only settles what likeness leaves open.
func (p place) origin(quoted []place, position int) (hidden string, found bool) {
	best, texts := 0, map[string]bool{}
	for _, q := range quoted {
		score := p.likeness(q)
		if q.form != p.form || score < best {
			continue
		}
		if score > best {
			clear(texts)
		}
		best, hidden, texts[q.hides] = score, q.hides, true
	}
	switch {
	case len(texts) == 1:
		return hidden, best > 0 || position >= 0
	case best > 0 && position >= 0 && quoted[position].form == p.form && p.likeness(quoted[position]) == best:
		return quoted[position].hides, true
	}
	return "", false
}

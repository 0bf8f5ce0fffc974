package proof

import (
	"fmt"
	"slices"

	"gh-factory/controller/internal/testrun"
)

// maxListed bounds a list in a record. The whole results are in the run's folder.
const maxListed = 100

const moreLine = "and %d more"

// cutList is the first names of a list, and how many more it has.
type cutList struct {
	names []string
	more  int
}

func listOf(tests testrun.Results) (l cutList) {
	for _, test := range tests {
		l.add(test.String())
	}
	return l
}

func (l *cutList) add(name string) { l.join(cutList{names: []string{name}}) }

func (l *cutList) join(other cutList) {
	fit := min(len(other.names), maxListed-len(l.names))
	l.names, l.more = append(l.names, other.names[:fit]...), l.more+other.more+len(other.names)-fit
}

// lines are the list as a record shows it. They are never nil.
func (l cutList) lines() []string {
	lines := append([]string{}, l.names...)
	if l.more > 0 {
		lines = append(lines, fmt.Sprintf(moreLine, l.more))
	}
	return lines
}

// readList takes a record's lines, and its count of the omitted names. An older record has that count only among its lines.
func readList(lines []string, omitted int) cutList {
	if omitted > 0 {
		return cutList{lines[:max(len(lines)-1, 0)], omitted}
	}
	names := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		var count int
		_, err := fmt.Sscanf(line, moreLine+"\n", &count)
		if err != nil || len(lines) <= maxListed {
			return false
		}
		omitted += count
		return true
	})
	return cutList{names, omitted}
}

package scan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gh-factory/runtime/lazy"
)

var (
	// versionParts are Python's epoch, the release, and the word and the rest that follow it.
	versionParts = lazy.Regexp(`^v?(?:(\d+)!)?([\d.]*)[_-]?([a-z]*)(.*)`)
	versionRange = lazy.Regexp(`^([ |,^~<>=!()\[\]-]*(v?\d{1,14}([.!+-][\w.*+-]{0,48}|[a-z]{1,2}\d+)?|[*xX])[)\]]?)+,?[)\[]?$`)
	operatorGap  = lazy.Regexp(`\s*([,|])\s*|([<>=!~^])\s+`)
	digits       = lazy.Regexp(`\d+`)
)

// Newest knows enough of Python's, Cargo's and Maven's orders to choose among the versions of one lock file.
func Newest(versions []string) string {
	if len(versions) == 0 {
		return ""
	}
	return slices.MaxFunc(versions, func(a, b string) int {
		return cmp.Or(slices.CompareFunc(rank(a), rank(b), slices.Compare), cmp.Compare(a, b))
	})
}

func rank(version string) [][]int {
	parts := versionParts().FindStringSubmatch(strings.ToLower(version))
	release := numbersIn(parts[2])
	// 2.0 is the same release as 2.0.0.
	for len(release) > 0 && release[len(release)-1] == 0 {
		release = release[:len(release)-1]
	}
	return [][]int{numbersIn(parts[1]), release, {maturity[parts[3]]}, numbersIn(parts[4])}
}

// maturity is below zero for the words that come before a release.
var maturity = map[string]int{
	"dev": -6, "a": -5, "alpha": -5, "b": -4, "beta": -4, "m": -3, "milestone": -3,
	"rc": -2, "c": -2, "cr": -2, "pre": -2, "preview": -2, "snapshot": -1,
}

func numbersIn(text string) (numbers []int) {
	for _, part := range digits().FindAllString(text, -1) {
		number, _ := strconv.Atoi(part) // One that is too large becomes the largest.
		numbers = append(numbers, number)
	}
	return numbers
}

// Only gives the version if all are the same.
func Only(versions []string) string {
	if distinct := SortedSet(versions); len(distinct) == 1 {
		return distinct[0]
	}
	return ""
}

// NormalRange spells a range without optional spaces. It is empty for anything that is no range.
func NormalRange(text string) string {
	if text == "" {
		return ""
	}
	text = operatorGap().ReplaceAllString(strings.Join(strings.Fields(text), " "), "$1$2")
	if text == "*" || !versionRange().MatchString(text) {
		return ""
	}
	return text
}

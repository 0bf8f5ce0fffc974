package scan

import (
	"strings"
	"testing"
)

func TestRangesThatPass(t *testing.T) {
	for _, text := range []string{"1.x", "^1.2.3-beta.1||>=2 <3", "1.0 - 2.0", "~=1.4", "!=1.5.*,>=1", "2!1.0", "1.0rc1", "[1.0,2.0)", "(,1.0]", "[1.0,)", "4.+", "33.6.0-jre", "5.3.Final",
		"v0.0.0-20241024130215-fa3c22e38b9b", "v2.0.0+incompatible", "20240303"} {
		same(t, NormalRange(text), text)
	}
}

func TestNewest(t *testing.T) {
	for _, oldestFirst := range []string{
		"1.9 1.10 2.0.dev3 2.0a2 2.0.0b1 2.0rc2 2.0.0rc10 2.0 2.0.post1 2.0.1rc1 2.0.1 1!0.5",
		"0.9.1 1.0.0-alpha.3 1.0.0-beta.2 1.0.0-rc.1 1.0.0 1.0.1+build.5",
		"5.3.0.M2 5.3.0-RC1 5.3-SNAPSHOT 5.3.Final 5.3.1-jre",
	} {
		versions := strings.Fields(oldestFirst)
		for i, newer := range versions {
			for _, older := range versions[:i] {
				same(t, Newest([]string{older, newer}), newer)
				same(t, Newest([]string{newer, older}), newer)
			}
		}
	}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

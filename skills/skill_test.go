package skills

import (
	"strings"
	"testing"

	"gh-factory/skills/profile"
)

func TestSourcesCoverOnlyWhatIsListed(t *testing.T) {
	sources := Sources{Official: []string{"https://docs.example/"}, Practice: []string{"https://code.example/acme/abc/guide"}}
	for address, want := range map[string]sourceKind{
		"https://docs.example":                     officialSource,
		"https://DOCS.example:443/a?b#c":           officialSource,
		"http://docs.example/a":                    unlisted,
		"https://docs.example:8443/a":              unlisted,
		"https://docs.example.test/a":              unlisted,
		"https://user@docs.example/a":              unlisted,
		"https://code.example/acme/abc/guide/a.md": practiceSource,
		"https://code.example/acme/abc/guides":     unlisted,
		"https://code.example/acme/abc/guide/../x": unlisted,
	} {
		if got := sources.kindOf(address); got != want {
			t.Errorf("%s is of kind %d, want %d", address, got, want)
		}
	}
}

func TestOnlyOfficialPagesSpeakOfVersions(t *testing.T) {
	const official, practice, moved = "https://docs.example/a", "https://code.example/abc/a", "https://docs.example/moved"
	p := profile.Normalized{Dependencies: []profile.Component{{Name: "pad", Version: "1.2"}}}
	for _, c := range []struct{ version, source, want string }{
		{"1.2", official, ""}, {"", practice, ""}, {"1.3", official, "does not have Pad at"},
		{"1.2", practice, "needs a page of official"}, {"1.2", moved, "needs a page of official"},
	} {
		skill := Skill{
			Format: Format, DependencyFingerprint: p.Fingerprint(), Guidance: []Advice{{"Pad", c.version, "Pad it.", []string{c.source}}},
			Fetched: map[string]string{official: official, practice: practice, moved: practice},
		}
		err := skill.Validate(p, Sources{[]string{"https://docs.example"}, []string{"https://code.example/abc"}})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

package jvm

import (
	"maps"
	"slices"
	"testing"

	"gh-factory/internal/ecosystem/scan"
)

func TestItsRulesAloneProfileAProject(t *testing.T) {
	files := map[string]string{
		"pom.xml": `<project><groupId>example</groupId><artifactId>shop</artifactId><properties><cart>1.2.3</cart></properties><dependencies>
			<dependency><groupId>example</groupId><artifactId>cart</artifactId><version>${cart}</version></dependency></dependencies></project>`,
		"src/main/java/Shop.java": "",
	}
	got := scan.Run(scan.Source{Files: slices.Sorted(maps.Keys(files)), Read: func(name string) ([]byte, error) { return []byte(files[name]), nil }}, new(Describe().Profile))
	if len(got.Dependencies) != 1 || got.Dependencies[0].Name != "example:cart" || got.Dependencies[0].Resolved != "1.2.3" || len(got.Warnings) > 0 {
		t.Errorf("got the dependencies %+v, and the warnings %q", got.Dependencies, got.Warnings)
	}
	if want := []string{"mvn -B --offline --fail-at-end test"}; !slices.Equal(got.Commands.Verify, want) {
		t.Errorf("got the checks %q, want %q", got.Commands.Verify, want)
	}
}

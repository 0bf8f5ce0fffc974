package profile

import (
	"path"
	"slices"

	"gh-factory/internal/ecosystem"
	"gh-factory/internal/ecosystem/scan"
)

// Touched is what the projects that hold the changed files are made with. source is the tree that p describes.
func (p Profile) Touched(source Source, changed []string) Normalized {
	var homes []string
	for _, file := range changed {
		home, _ := p.homeOf(file)
		if _, isCode := ecosystem.Language(path.Ext(file)); isCode || IsManifest(file) {
			homes = append(homes, home)
		}
	}
	if len(homes) == 0 {
		return p.Normalize()
	}
	// The folders above a project have its workspace's lock file and versions.
	source.Files = slices.DeleteFunc(slices.Clone(source.Files), func(file string) bool {
		home, _ := p.homeOf(file)
		return home != "" && !slices.ContainsFunc(homes, func(touched string) bool { return touched != "" && scan.Within(home, touched) })
	})
	return Profile(scan.Run(source, &ecosystem.For(changed).Profile)).Normalize()
}

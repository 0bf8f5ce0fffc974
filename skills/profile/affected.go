package profile

import (
	"path"
	"slices"

	"gh-factory/internal/ecosystem/scan"
)

// Unaffected gives the detected verify commands, in their order, whose result the changed paths
// cannot alter. A project is affected by its own files, by those of what it depends on, and by
// any that are shared or belong to no project. With no changed path, that is all the commands.
func (p Profile) Unaffected(changed []string) []string {
	needless := p.Needless(changed)
	return slices.DeleteFunc(slices.Clone(p.Commands.Verify), func(command string) bool { return !slices.Contains(needless, command) })
}

// Needless is Unaffected with the install and build commands of the projects that no affected one uses.
func (p Profile) Needless(changed []string) (needless []string) {
	affected := make([]bool, len(p.Projects))
	reaches := make([][]string, len(p.Projects))
	for i, project := range p.Projects {
		reaches[i] = p.reach(project)
	}
	for _, file := range changed {
		file = path.Clean(file)
		home, isCode := p.homeOf(file)
		// Packages are installed together, so one manifest can change what another project gets.
		if home == "" || IsManifest(file) || rules().VersionFiles[path.Base(file)].Tool != "" {
			return nil
		}
		for i, project := range p.Projects {
			// A project's files are shared with those inside it, as settings are, unless they are code in another language.
			shares := !isCode || languageOf(file) == project.Ecosystem
			affected[i] = affected[i] || slices.ContainsFunc(reaches[i], func(used string) bool {
				return scan.Within(used, file) || shares && scan.Within(home, used)
			})
		}
	}
	for i, project := range p.Projects {
		if affected[i] {
			continue
		}
		needless = append(needless, project.Commands.Verify...)
		used := false
		for j := range p.Projects {
			used = used || affected[j] && slices.ContainsFunc(reaches[j], func(path string) bool {
				return scan.Within(project.Folder, path) || path != p.Projects[j].Folder && scan.Within(path, project.Folder)
			})
		}
		if !used {
			needless = slices.Concat(needless, project.Commands.Install, project.Commands.Build)
		}
	}
	return needless
}

// reach lists the paths that a project uses, directly or through other projects.
func (p Profile) reach(project Project) []string {
	used := []string{project.Folder}
	taken := make([]bool, len(p.Projects))
	for next := 0; next < len(used); next++ {
		home, _ := p.homeOf(used[next])
		for i, other := range p.Projects {
			if !taken[i] && (scan.Within(used[next], other.Folder) || other.Folder == home) {
				taken[i], used = true, append(used, other.DependsOn...)
			}
		}
	}
	return used
}

// homeOf gives the innermost project folder that holds a file, or "", and whether the file is code of a project there.
func (p Profile) homeOf(file string) (home string, isCode bool) {
	// Parents come first.
	for _, project := range p.Projects {
		if scan.Within(project.Folder, file) {
			home, isCode = project.Folder, isCode && home == project.Folder || languageOf(file) == project.Ecosystem
		}
	}
	return home, isCode
}

func languageOf(file string) Ecosystem { return rules().Code[path.Ext(file)] }

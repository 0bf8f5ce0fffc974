package profile

import (
	"path"
	"regexp"
	"strings"
)

var (
	requirementsName   = regexp.MustCompile(`(?i)(^|/)(([^/]*[-_.])?(requirements|constraints)([-_.][^/]*)?|requirements/[^/]+)\.(txt|in)$`)
	requirementComment = regexp.MustCompile(`(^|\s)#.*`)
	requirementInclude = regexp.MustCompile(`^(?:--requirement|--constraint|-r|-c)[ =]*(.+)$`)
	requirementEdit    = regexp.MustCompile(`^(?:--editable|-e)[ =]*`)
	requirementHash    = regexp.MustCompile(` --hash[ =]\S+`)
	requirementParts   = regexp.MustCompile(`(?s)^([A-Za-z0-9][\w.-]*)\s*($|[\[(<>=!~;@].*)`)
	requirementEgg     = regexp.MustCompile(`[#&]egg=([\w.-]+)`)
	nameSeparators     = regexp.MustCompile(`[-_.]+`)
)

func isRequirements(file string) bool {
	extension := strings.ToLower(path.Ext(file))
	return (extension == ".txt" || extension == ".in") && requirementsName.MatchString(file)
}

// normalizeName spells a package's name as an index does.
func normalizeName(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "-")
}

// splitRequirement names a bare path or address by its egg fragment, or else by itself.
func splitRequirement(requirement string) (name, declared string) {
	requirement = strings.TrimSpace(requirement)
	if parts := requirementParts.FindStringSubmatch(requirement); parts != nil {
		return normalizeName(parts[1]), strings.Join(strings.Fields(parts[2]), "")
	}
	if egg := requirementEgg.FindStringSubmatch(requirement); egg != nil {
		return normalizeName(egg[1]), requirement
	}
	return requirement, requirement
}

func requirementName(requirement string) string {
	name, _ := splitRequirement(requirement)
	return name
}

// require records requirements as dependencies, and hands them back.
func (s *scanner) require(p *pythonProject, file string, requirements []string) []string {
	for _, requirement := range requirements {
		name, declared := splitRequirement(requirement)
		p.declared[name] = true
		s.depend(file, name, declared)
	}
	return requirements
}

// requirementLines joins continued lines and drops comments, as pip does.
func requirementLines(text string) []string {
	var lines []string
	var pending strings.Builder
	for line := range strings.SplitSeq(text+"\n", "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			line = "" // a backslash does not continue a comment
		}
		line, continues := strings.CutSuffix(line, `\`)
		pending.WriteString(line)
		if continues {
			continue
		}
		if words := strings.Fields(requirementComment.ReplaceAllString(pending.String(), "")); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
		pending.Reset()
	}
	return lines
}

func (s *scanner) readRequirements(p *pythonProject, file string, seen map[string]bool) {
	if seen[file] {
		return
	}
	seen[file] = true
	text, _ := s.manifest(file)
	for _, line := range requirementLines(text) {
		if !strings.HasPrefix(line, "-") || requirementEdit.MatchString(line) {
			s.require(p, file, []string{requirementHash.ReplaceAllString(requirementEdit.ReplaceAllString(line, ""), "")})
			continue
		}
		s.watch(file, "options", line)
		if include := requirementInclude.FindStringSubmatch(line); include != nil {
			if target := strings.Trim(include[1], `"'`); s.has(path.Dir(file), target) {
				s.readRequirements(p, path.Join(path.Dir(file), target), seen)
			}
		}
	}
}

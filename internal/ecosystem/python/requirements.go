package python

import (
	"fmt"
	"path"
	"strings"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

var (
	requirementsName   = lazy.Regexp(`(?i)(^|/)(([^/]*[-_.])?(requirements|constraints)([-_.][^/]*)?|requirements/[^/]+)\.(txt|in)$`)
	requirementComment = lazy.Regexp(`(^|\s)#.*`)
	requirementInclude = lazy.Regexp(`^(--requirement|--constraint|-r|-c)[ =]*(.+)$`)
	requirementEdit    = lazy.Regexp(`^(?:--editable|-e)[ =]*`)
	requirementHash    = lazy.Regexp(` --hash[ =]\S+`)
	requirementParts   = lazy.Regexp(`(?s)^([A-Za-z0-9][\w.-]*)\s*($|[\[(<>=!~;@].*)`)
	requirementEgg     = lazy.Regexp(`[#&]egg=([\w.-]+)`)
	requirementRange   = lazy.Regexp(`^(?:\[[^\]]*\])?\(?([<>=!~][^;)]*)`)
	requirementPath    = lazy.Regexp(`^[./~]|\bfile:|@\s*[./{$]|^[^:@]*(/|\.(whl|zip|tgz|tar\.\w+)\b)`)
	nameSeparators     = lazy.Regexp(`[-_.]+`)
)

func isRequirements(file string) bool {
	if extension := path.Ext(file); !strings.EqualFold(extension, ".txt") && !strings.EqualFold(extension, ".in") {
		return false
	}
	lower := strings.ToLower(file)
	return (strings.Contains(lower, "requirements") || strings.Contains(lower, "constraints")) && requirementsName().MatchString(file)
}

// normalizeName spells a package's name as an index does.
func normalizeName(name string) string {
	return nameSeparators().ReplaceAllString(strings.ToLower(name), "-")
}

// parseRequirement names a bare path or address by its egg fragment, or else by itself.
func parseRequirement(file, requirement string) scan.Dependency {
	requirement = strings.TrimSpace(requirement)
	d := scan.Dependency{Name: requirement, Declared: requirement, Manifest: file, Own: requirementPath().MatchString(requirement)}
	if parts := requirementParts().FindStringSubmatch(requirement); parts != nil {
		d.Name, d.Declared = normalizeName(parts[1]), strings.Join(strings.Fields(parts[2]), "")
	} else if egg := scan.FirstGroup(requirementEgg(), requirement); egg != "" {
		d.Name = normalizeName(egg)
	}
	d.Range = specifiers(scan.FirstGroup(requirementRange(), d.Declared))
	return d
}

// require records requirements as dependencies, and hands them back.
func (p *pythonProject) require(file string, requirements []string) []string {
	for _, requirement := range requirements {
		p.add(parseRequirement(file, requirement))
	}
	return requirements
}

func (p *pythonProject) add(d scan.Dependency) {
	d.Ecosystem = registry
	p.dependencies = append(p.dependencies, d)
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
		if words := strings.Fields(requirementComment().ReplaceAllString(pending.String(), "")); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
		pending.Reset()
	}
	return lines
}

// readRequirements follows includes. A file whose name does not tell holds constraints if it came by -c.
func readRequirements(s *scan.Scanner, p *pythonProject, file string, constrains bool, seen map[string]bool) {
	if isRequirements(file) {
		constrains = strings.Contains(strings.ToLower(path.Base(file)), "constraints")
	}
	key := fmt.Sprint(constrains, " ", file)
	if seen[key] {
		return
	}
	seen[key] = true
	text, _ := s.Manifest(file)
	for _, line := range requirementLines(text) {
		if !strings.HasPrefix(line, "-") || requirementEdit().MatchString(line) {
			d := parseRequirement(file, requirementHash().ReplaceAllString(requirementEdit().ReplaceAllString(line, ""), ""))
			// What is editable is a folder unless it is an address, even when it looks like a name.
			d.Own = d.Own || requirementEdit().MatchString(line) && !strings.Contains(line, "://")
			d.Redirect = constrains
			p.add(d)
			continue
		}
		s.Watch(file, "options", line)
		if include := requirementInclude().FindStringSubmatch(line); include != nil {
			if target := strings.Trim(include[2], `"'`); s.Has(path.Dir(file), target) {
				readRequirements(s, p, path.Join(path.Dir(file), target), strings.Contains(include[1], "-c"), seen)
			}
		}
	}
}

package python

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

var pytestSection = lazy.Regexp(`(?m)^\[(tool:)?pytest\]`)

func readPythonManifests(s *scan.Scanner, p *pythonProject) {
	for _, manifest := range []struct {
		name string
		read func(*scan.Scanner, *pythonProject, string)
	}{
		{"pyproject.toml", readPyproject}, {"setup.cfg", readSetupCfg}, {"setup.py", readSetupPy}, {"Pipfile", readPipfile},
	} {
		if s.Has(p.dir, manifest.name) {
			manifest.read(s, p, path.Join(p.dir, manifest.name))
		}
	}
	seen := map[string]bool{}
	for _, file := range p.requirementFiles {
		readRequirements(s, p, file, false, seen)
	}
	hasSection := pytestSection().MatchString(s.Optional(p.dir, "tox.ini") + "\n" + s.Optional(p.dir, "setup.cfg"))
	p.configuresPytest = p.configuresPytest || hasSection || p.pyproject.At("tool", "pytest").Exists() || s.Has(p.dir, "pytest.ini")
	p.srcLayout = p.srcLayout && !s.Has(p.dir, "src/__init__.py")
}

func readPyproject(s *scan.Scanner, p *pythonProject, file string) {
	doc := s.Document(file, toml.Unmarshal)
	p.pyproject = doc
	s.Owns(registry, normalizeName(cmp.Or(doc.At("project", "name").Text(), doc.At("tool", "poetry", "name").Text())), p.dir)
	s.Tool("python", specifiers(cmp.Or(doc.At("project", "requires-python").Text(), doc.At("tool", "poetry", "dependencies", "python").Text())), file)
	s.Tool("uv", specifiers(doc.At("tool", "uv", "required-version").Text()), file)
	s.Tool("poetry", specifiers(doc.At("tool", "poetry", "requires-poetry").Text()), file)
	p.packaged = doc.At("build-system").Exists()
	backend := doc.At("build-system", "build-backend").Text()
	p.mustBuild = slices.Contains(doc.At("project", "dynamic").Texts(), "dependencies") ||
		slices.Contains([]string{"maturin", "mesonpy", "scikit_build_core.build"}, backend)

	p.runtime = p.require(file, doc.At("project", "dependencies").Texts())
	extras := doc.At("project", "optional-dependencies")
	for _, name := range extras.Keys() {
		p.extras[name] = p.require(file, extras.At(name).Texts())
	}
	groups := doc.At("dependency-groups")
	for _, name := range groups.Keys() {
		p.groups[name] = p.require(file, expandGroup(groups, name, map[string]bool{}))
	}
	for _, table := range poetryTables(doc) {
		p.requireTable(file, table)
	}
	for _, key := range doc.At("tool", "uv").Keys() {
		switch value := doc.At("tool", "uv", key); key {
		case "dev-dependencies":
			p.groups["dev"] = append(p.groups["dev"], p.require(file, value.Texts())...)
		case "sources":
			for _, name := range value.Keys() {
				s.Redirect(registry, file, normalizeName(name), "source: "+value.At(name).String())
			}
		default:
			s.Watch(file, "tool.uv."+key, value.String())
		}
	}
	s.WatchKeys(file, doc, "build-system", "project.dynamic", "tool.poetry.source", "tool.poetry.build", "tool.poetry.requires-plugins",
		"tool.pdm", "tool.hatch.build", "tool.hatch.metadata", "tool.hatch.version", "tool.setuptools.cmdclass", "tool.setuptools.dynamic")
}

// expandGroup follows a dependency group's include-group entries.
func expandGroup(groups scan.Node, name string, seen map[string]bool) []string {
	if seen[name] {
		return nil
	}
	seen[name] = true
	requirements := groups.At(name).Texts()
	for _, item := range groups.At(name).Items() {
		requirements = append(requirements, expandGroup(groups, item.At("include-group").Text(), seen)...)
	}
	return requirements
}

func poetryTables(pyproject scan.Node) []scan.Node {
	poetry := pyproject.At("tool", "poetry")
	tables := []scan.Node{poetry.At("dependencies"), poetry.At("dev-dependencies")}
	for _, group := range poetry.At("group").Keys() {
		tables = append(tables, poetry.At("group", group, "dependencies"))
	}
	return tables
}

// requireTable takes dependencies in the form of Poetry and Pipenv: name = constraint.
func (p *pythonProject) requireTable(file string, table scan.Node) {
	for _, name := range table.Keys() {
		if name != "python" {
			value := table.At(name)
			p.add(scan.Dependency{
				Name: normalizeName(name), Declared: value.String(), Manifest: file,
				Range: specifiers(cmp.Or(value.Text(), value.At("version").Text())), Own: value.At("path").Exists(),
			})
		}
	}
}

func readPipfile(s *scan.Scanner, p *pythonProject, file string) {
	doc := s.Document(file, toml.Unmarshal)
	p.requireTable(file, doc.At("packages"))
	p.requireTable(file, doc.At("dev-packages"))
	s.Tool("python", cmp.Or(doc.At("requires", "python_full_version").Text(), doc.At("requires", "python_version").Text()), file)
	s.WatchKeys(file, doc, "source", "pipenv")
}

var (
	setupNeedsBuild = lazy.Regexp(`\b(ext_modules|extras_require)\b|\binstall_requires['"]?\s*[=:]\s*([^\s\[]|\[\s*[^\s\]])`)
	setupPytestOnly = lazy.Regexp(`extras_require\s*=\s*\{(\s*['"]\w+['"]\s*:\s*\[\s*['"]pytest[<>=~!\d., ]*['"],?\s*\],?)*\s*\}`)
	setupName       = lazy.Regexp(`\bname\s*=\s*['"]([\w.-]+)['"]`)
	setupPython     = lazy.Regexp(`\bpython_requires\s*=\s*['"]([^'"]+)['"]`)
	setupExtra      = lazy.Regexp(`['"](test|tests|testing|dev)['"]\s*:`)
)

// readSetupPy can only look for signs, as the file is a program. Any change to it counts.
func readSetupPy(s *scan.Scanner, p *pythonProject, file string) {
	text, ok := s.Manifest(file)
	if !ok {
		return
	}
	s.WatchWhole(file)
	s.Owns(registry, normalizeName(scan.FirstGroup(setupName(), text)), p.dir)
	s.Tool("python", specifiers(scan.FirstGroup(setupPython(), text)), file)
	p.packaged = true
	// These never run a setup.py, which is then there for some other build.
	if slices.Contains([]string{"flit_core.buildapi", "hatchling.build"}, p.pyproject.At("build-system", "build-backend").Text()) {
		return
	}
	p.mustBuild = p.mustBuild || setupNeedsBuild().MatchString(setupPytestOnly().ReplaceAllString(text, ""))
	for _, match := range setupExtra().FindAllStringSubmatch(text, -1) {
		if _, known := p.extras[match[1]]; !known {
			p.extras[match[1]] = nil
		}
	}
}

func readSetupCfg(s *scan.Scanner, p *pythonProject, file string) {
	text, _ := s.Manifest(file)
	for _, option := range iniOptions(text) {
		switch name := option.section + "." + strings.ReplaceAll(option.key, "-", "_"); {
		case name == "metadata.name":
			s.Owns(registry, normalizeName(strings.Join(option.lines, "")), p.dir)
		case name == "options.python_requires":
			s.Tool("python", specifiers(strings.Join(option.lines, "")), file)
		case name == "options.install_requires":
			p.packaged = true
			p.runtime = append(p.runtime, p.require(file, option.lines)...)
		case option.section == "options.extras_require":
			p.extras[option.key] = p.require(file, option.lines)
		case option.section == "easy_install" || slices.Contains([]string{"options.setup_requires", "options.dependency_links", "options.cmdclass"}, name):
			s.Watch(file, name, strings.Join(option.lines, "\n"))
		}
	}
}

type iniOption struct {
	section, key string
	lines        []string
}

// iniOptions reads the dialect of Python's configparser, where indented lines continue a value.
func iniOptions(text string) []iniOption {
	var found []iniOption
	section, indent := "", -1
	for line := range strings.SplitSeq(text, "\n") {
		content := strings.TrimSpace(requirementComment().ReplaceAllString(line, ""))
		depth := len(line) - len(strings.TrimLeft(line, " \t"))
		separator := strings.IndexAny(content, "=:")
		switch {
		case content == "" || content[0] == ';':
		case indent >= 0 && depth > indent:
			found[len(found)-1].lines = append(found[len(found)-1].lines, content)
		case content[0] == '[':
			section, indent = strings.Trim(content, "[]"), -1
		case separator >= 0:
			option := iniOption{section: section, key: strings.ToLower(strings.TrimSpace(content[:separator]))}
			if value := strings.TrimSpace(content[separator+1:]); value != "" {
				option.lines = []string{value}
			}
			found, indent = append(found, option), depth
		}
	}
	return found
}

package profile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gh-factory/runtime/lazy"
)

var pytestSection = lazy.Regexp(`(?m)^\[(tool:)?pytest\]`)

func (s *scanner) readPythonManifests(p *pythonProject) {
	for _, manifest := range []struct {
		name string
		read func(*pythonProject, string)
	}{
		{"pyproject.toml", s.readPyproject}, {"setup.cfg", s.readSetupCfg}, {"setup.py", s.readSetupPy}, {"Pipfile", s.readPipfile},
	} {
		if s.has(p.dir, manifest.name) {
			manifest.read(p, path.Join(p.dir, manifest.name))
		}
	}
	seen := map[string]bool{}
	for _, file := range p.requirementFiles {
		s.readRequirements(p, file, false, seen)
	}
	for _, name := range []string{"tox.ini", "setup.cfg"} {
		if s.has(p.dir, name) {
			text, _ := s.text(path.Join(p.dir, name))
			p.configuresPytest = p.configuresPytest || pytestSection().MatchString(text)
		}
	}
	p.configuresPytest = p.configuresPytest || p.pyproject.at("tool", "pytest").exists() || s.has(p.dir, "pytest.ini")
	p.srcLayout = p.srcLayout && !s.has(p.dir, "src/__init__.py")
}

func (s *scanner) readPyproject(p *pythonProject, file string) {
	doc := s.document(file, toml.Unmarshal)
	p.pyproject = doc
	s.owns(PyPI, normalizeName(cmp.Or(doc.at("project", "name").text(), doc.at("tool", "poetry", "name").text())), p.dir)
	s.tool("python", specifiers(cmp.Or(doc.at("project", "requires-python").text(), doc.at("tool", "poetry", "dependencies", "python").text())), file)
	s.tool("uv", specifiers(doc.at("tool", "uv", "required-version").text()), file)
	s.tool("poetry", specifiers(doc.at("tool", "poetry", "requires-poetry").text()), file)
	p.packaged = doc.at("build-system").exists()
	backend := doc.at("build-system", "build-backend").text()
	p.mustBuild = slices.Contains(doc.at("project", "dynamic").texts(), "dependencies") ||
		slices.Contains([]string{"maturin", "mesonpy", "scikit_build_core.build"}, backend)

	p.runtime = p.require(file, doc.at("project", "dependencies").texts())
	extras := doc.at("project", "optional-dependencies")
	for _, name := range extras.keys() {
		p.extras[name] = p.require(file, extras.at(name).texts())
	}
	groups := doc.at("dependency-groups")
	for _, name := range groups.keys() {
		p.groups[name] = p.require(file, expandGroup(groups, name, map[string]bool{}))
	}
	for _, table := range poetryTables(doc) {
		p.requireTable(file, table)
	}
	for _, key := range doc.at("tool", "uv").keys() {
		switch value := doc.at("tool", "uv", key); key {
		case "dev-dependencies":
			p.groups["dev"] = append(p.groups["dev"], p.require(file, value.texts())...)
		case "sources":
			for _, name := range value.keys() {
				s.redirect(PyPI, file, normalizeName(name), "source: "+value.at(name).String())
			}
		default:
			s.watch(file, "tool.uv."+key, value.String())
		}
	}
	s.watchKeys(file, doc, "build-system", "project.dynamic", "tool.poetry.source", "tool.poetry.build", "tool.poetry.requires-plugins",
		"tool.pdm", "tool.hatch.build", "tool.hatch.metadata", "tool.hatch.version", "tool.setuptools.cmdclass", "tool.setuptools.dynamic")
}

// expandGroup follows a dependency group's include-group entries.
func expandGroup(groups node, name string, seen map[string]bool) []string {
	if seen[name] {
		return nil
	}
	seen[name] = true
	requirements := groups.at(name).texts()
	for _, item := range groups.at(name).items() {
		requirements = append(requirements, expandGroup(groups, item.at("include-group").text(), seen)...)
	}
	return requirements
}

func poetryTables(pyproject node) []node {
	poetry := pyproject.at("tool", "poetry")
	tables := []node{poetry.at("dependencies"), poetry.at("dev-dependencies")}
	for _, group := range poetry.at("group").keys() {
		tables = append(tables, poetry.at("group", group, "dependencies"))
	}
	return tables
}

// requireTable takes dependencies in the form of Poetry and Pipenv: name = constraint.
func (p *pythonProject) requireTable(file string, table node) {
	for _, name := range table.keys() {
		if name != "python" {
			value := table.at(name)
			p.add(Dependency{
				Name: normalizeName(name), Declared: value.String(), Manifest: file,
				Range: specifiers(cmp.Or(value.text(), value.at("version").text())), Own: value.at("path").exists(),
			})
		}
	}
}

func (s *scanner) readPipfile(p *pythonProject, file string) {
	doc := s.document(file, toml.Unmarshal)
	p.requireTable(file, doc.at("packages"))
	p.requireTable(file, doc.at("dev-packages"))
	s.tool("python", cmp.Or(doc.at("requires", "python_full_version").text(), doc.at("requires", "python_version").text()), file)
	s.watchKeys(file, doc, "source", "pipenv")
}

var (
	setupNeedsBuild = lazy.Regexp(`\b(ext_modules|extras_require)\b|\binstall_requires['"]?\s*[=:]\s*([^\s\[]|\[\s*[^\s\]])`)
	setupPytestOnly = lazy.Regexp(`extras_require\s*=\s*\{(\s*['"]\w+['"]\s*:\s*\[\s*['"]pytest[<>=~!\d., ]*['"],?\s*\],?)*\s*\}`)
	setupName       = lazy.Regexp(`\bname\s*=\s*['"]([\w.-]+)['"]`)
	setupPython     = lazy.Regexp(`\bpython_requires\s*=\s*['"]([^'"]+)['"]`)
	setupExtra      = lazy.Regexp(`['"](test|tests|testing|dev)['"]\s*:`)
)

// readSetupPy can only look for signs, as the file is a program. Any change to it counts.
func (s *scanner) readSetupPy(p *pythonProject, file string) {
	text, ok := s.manifest(file)
	if !ok {
		return
	}
	s.watchWhole(file)
	s.owns(PyPI, normalizeName(firstGroup(setupName(), text)), p.dir)
	s.tool("python", specifiers(firstGroup(setupPython(), text)), file)
	p.packaged = true
	// These never run a setup.py, which is then there for some other build.
	if slices.Contains([]string{"flit_core.buildapi", "hatchling.build"}, p.pyproject.at("build-system", "build-backend").text()) {
		return
	}
	p.mustBuild = p.mustBuild || setupNeedsBuild().MatchString(setupPytestOnly().ReplaceAllString(text, ""))
	for _, match := range setupExtra().FindAllStringSubmatch(text, -1) {
		if _, known := p.extras[match[1]]; !known {
			p.extras[match[1]] = nil
		}
	}
}

func (s *scanner) readSetupCfg(p *pythonProject, file string) {
	text, _ := s.manifest(file)
	for _, option := range iniOptions(text) {
		switch name := option.section + "." + strings.ReplaceAll(option.key, "-", "_"); {
		case name == "metadata.name":
			s.owns(PyPI, normalizeName(strings.Join(option.lines, "")), p.dir)
		case name == "options.python_requires":
			s.tool("python", specifiers(strings.Join(option.lines, "")), file)
		case name == "options.install_requires":
			p.packaged = true
			p.runtime = append(p.runtime, p.require(file, option.lines)...)
		case option.section == "options.extras_require":
			p.extras[option.key] = p.require(file, option.lines)
		case option.section == "easy_install" || slices.Contains([]string{"options.setup_requires", "options.dependency_links", "options.cmdclass"}, name):
			s.watch(file, name, strings.Join(option.lines, "\n"))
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

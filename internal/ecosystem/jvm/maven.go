package jvm

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

type coordinates struct {
	Group    string `xml:"groupId"`
	Artifact string `xml:"artifactId"`
	Version  string `xml:"version"`
	Scope    string `xml:"scope"`
}

type pom struct {
	coordinates
	Parent     coordinates `xml:"parent"`
	Properties struct {
		All []struct {
			XMLName xml.Name
			Value   string `xml:",chardata"`
		} `xml:",any"`
	} `xml:"properties"`
	Modules        []string      `xml:"modules>module"`
	ProfileModules []string      `xml:"profiles>profile>modules>module"`
	Dependencies   []coordinates `xml:"dependencies>dependency"`
	Managed        []coordinates `xml:"dependencyManagement>dependencies>dependency"`
	Plugins        []mavenPlugin `xml:"build>plugins>plugin"`
	ManagedPlugins []mavenPlugin `xml:"build>pluginManagement>plugins>plugin"`

	file string
	// lineage is the POM itself, and then its parents in the repository.
	lineage []*pom
}

type mavenPlugin struct {
	coordinates
	Release string `xml:"configuration>release"`
	Source  string `xml:"configuration>source"`
}

func scanMaven(s *scan.Scanner) {
	var poms []*pom
	var roots []string
	read := map[string]bool{}
	var take func(dir string)
	take = func(dir string) {
		if read[dir] || !s.Has(dir, "pom.xml") {
			return
		}
		read[dir], s.Members[dir] = true, true
		p := readPOM(s, path.Join(dir, "pom.xml"))
		poms = append(poms, p)
		for _, module := range slices.Concat(p.Modules, p.ProfileModules) {
			take(path.Join(dir, strings.TrimSuffix(strings.TrimSpace(module), "pom.xml")))
		}
	}
	for _, dir := range s.FoldersWith("pom.xml") {
		// Among a module's sources, a POM is a plugin's test or an archetype.
		amongSources := slices.ContainsFunc(slices.Collect(scan.Upwards(dir)), func(above string) bool { return path.Base(above) == "src" && read[path.Dir(above)] })
		if !read[dir] && !amongSources && s.StartsProject(dir, "pom.xml") {
			roots = append(roots, dir)
			take(dir)
		}
	}
	byName := map[string]*pom{}
	for _, p := range poms {
		p.lineage = []*pom{p}
		byName[p.name(coordinates{Group: cmp.Or(p.Group, p.Parent.Group), Artifact: p.Artifact})] = p
	}
	for name, p := range byName {
		s.Owns(registry, name, path.Dir(p.file))
	}
	for _, p := range poms {
		for parent := byName[p.name(p.Parent)]; parent != nil && p.Parent.Artifact != "" && !slices.Contains(p.lineage, parent); parent = byName[parent.name(parent.Parent)] {
			p.lineage = append(p.lineage, parent)
		}
	}
	for _, p := range poms {
		addPOM(s, p, byName)
	}
	for _, dir := range roots {
		// A reactor can name a folder that came before it.
		if !slices.ContainsFunc(poms, func(p *pom) bool { return scan.MatchesAny(path.Dir(p.file), p.Modules, dir) && path.Dir(p.file) != dir }) {
			addMavenCommands(s, dir)
		}
	}
}

// readPOM watches the file whole: any part of it can bind a plugin that install runs.
func readPOM(s *scan.Scanner, file string) *pom {
	p := scan.Parse(s, file, parsePOM)
	p.file = file
	s.WatchWhole(file)
	return &p
}

func parsePOM(data []byte) (p pom, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") {
			return input, nil // Its byte order mark has had it decoded.
		}
		return charset.NewReaderLabel(label, input)
	}
	err = decoder.Decode(&p)
	return p, err
}

var mavenProperty = lazy.Regexp(`\$\{([^}]+)\}`)

// expand fills in the properties that it knows. It gives up on those that refer to each other without end.
func (p *pom) expand(text string) string {
	const maxDepth, maxLength = 8, 1 << 10
	for depth := 0; depth < maxDepth && len(text) < maxLength && strings.Contains(text, "${"); depth++ {
		text = mavenProperty().ReplaceAllStringFunc(text, func(reference string) string {
			return cmp.Or(p.property(reference[2:len(reference)-1]), reference)
		})
	}
	return strings.TrimSpace(text)
}

func (p *pom) property(name string) string {
	switch strings.TrimPrefix(strings.TrimPrefix(name, "project."), "pom.") {
	case "version":
		return cmp.Or(p.Version, p.Parent.Version)
	case "groupId":
		return cmp.Or(p.Group, p.Parent.Group)
	case "artifactId":
		return p.Artifact
	case "parent.version":
		return p.Parent.Version
	case "parent.groupId":
		return p.Parent.Group
	}
	for _, ancestor := range p.lineage {
		for _, property := range ancestor.Properties.All {
			if property.XMLName.Local == name {
				return strings.TrimSpace(property.Value)
			}
		}
	}
	return ""
}

func (p *pom) name(c coordinates) string { return p.expand(c.Group) + ":" + p.expand(c.Artifact) }

// managed gives the version from dependencyManagement: the POM's, its parents', or that of a BOM in the repository.
func (p *pom) managed(name string, byName map[string]*pom, seen map[*pom]bool) string {
	if seen[p] {
		return ""
	}
	seen[p] = true
	var imported []*pom
	for _, ancestor := range p.lineage {
		for _, entry := range ancestor.Managed {
			if p.name(entry) == name {
				return p.expand(entry.Version)
			}
			if bom := byName[p.name(entry)]; bom != nil && p.expand(entry.Scope) == "import" {
				imported = append(imported, bom)
			}
		}
	}
	for _, bom := range imported {
		if version := bom.managed(name, byName, seen); version != "" {
			return version
		}
	}
	return ""
}

func addPOM(s *scan.Scanner, p *pom, byName map[string]*pom) {
	// A parent or a BOM from elsewhere sets versions that cannot be read here, so its own version stands for them.
	used := slices.Clone(p.Dependencies)
	if p.Parent.Artifact != "" {
		used = append(used, p.Parent)
	}
	for _, entry := range p.Managed {
		if p.expand(entry.Scope) == "import" {
			used = append(used, entry)
		}
	}
	for _, c := range used {
		name, version := p.name(c), p.expand(c.Version)
		if version == "" {
			version = p.managed(name, byName, map[*pom]bool{})
		}
		addJavaDependency(s, scan.Dependency{Name: name, Declared: strings.TrimSpace(c.Version), Range: version, Manifest: p.file, Own: p.expand(c.Scope) == "system"})
	}
	var release string
	for _, plugin := range slices.Concat(p.Plugins, p.ManagedPlugins) {
		switch p.expand(plugin.Artifact) {
		case "maven-compiler-plugin":
			release = cmp.Or(release, plugin.Release, plugin.Source)
		case "kotlin-maven-plugin":
			s.Profile.Technologies = append(s.Profile.Technologies, "Kotlin")
			s.Tool("kotlin", scan.NormalRange(p.expand(plugin.Version)), p.file)
		}
	}
	release = cmp.Or(release, p.property("maven.compiler.release"), p.property("maven.compiler.source"), p.property("java.version"))
	s.Tool("java", javaRelease(p.expand(release)), p.file)
}

// addMavenCommands has install go through the test phase, because Surefire fetches its
// provider only once it has found tests. JUnit 5.10 and later can then leave them unrun.
func addMavenCommands(s *scan.Scanner, dir string) {
	s.Uses("Java", "maven")
	const wrapper = ".mvn/wrapper/maven-wrapper.properties"
	addWrapper(s, "maven", dir, wrapper)
	mvn := "mvn -B "
	if s.Has(dir, "mvnw") && s.Has(dir, wrapper) {
		mvn = "bash ./mvnw -B " // Its mode is often lost on Windows.
	}
	project := s.Project(registry, dir)
	for _, phase := range []scan.Phase{scan.Installing, scan.Updating} {
		s.Command(project, phase, mvn+"--fail-never -Dmaven.test.failure.ignore=true -Djunit.platform.execution.dryRun.enabled=true test", mvn+"clean")
	}
	s.Command(project, scan.Building, mvn+"--offline test-compile")
	s.Command(project, scan.Verifying, mvn+"--offline --fail-at-end test")
}

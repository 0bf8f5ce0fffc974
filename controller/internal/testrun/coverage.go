package testrun

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
)

// Coverage says, by file and line, whether a test ran it. A line that is not there holds no statement, or was not measured.
type Coverage map[string]map[int]bool

func (c Coverage) add(file string, line int, ran bool) {
	if file == "" {
		return
	} else if c[file] == nil {
		c[file] = map[int]bool{}
	}
	c[file][line] = c[file][line] || ran
}

// Join adds what another run reached.
func (c Coverage) Join(other Coverage) {
	for file, lines := range other {
		for line, ran := range lines {
			c.add(file, line, ran)
		}
	}
}

// Coverage lands among the reports, and V8's in a folder of its own.
const (
	lcovExtension = ".lcov"
	coverageDir   = "coverage"
)

// Prelude is the shell that has Python and Node measure the files in Cover.
func (p *Probe) Prelude() (script string) {
	if files := p.fullPaths(p.Cover, isPython); len(files) > 0 {
		script += fmt.Sprintf("export GH_FACTORY_COVER=%s PYTHONPATH=%s${PYTHONPATH:+:$PYTHONPATH}\n", quote(strings.Join(files, "\n")), quote(p.asset("")))
	}
	if slices.ContainsFunc(p.Cover, isScript) {
		script += "export NODE_V8_COVERAGE=" + quote(filepath.Join(p.Dir, coverageDir)) + "\n"
	}
	return script
}

// CollectCoverage reads what was measured of the files in Cover, and the project's own reports, which are named from the workspace's top.
// A report that cannot be read measures nothing.
func (p *Probe) CollectCoverage(reports, files []string) (Coverage, error) {
	// The command could write both folders, so no link may lead out of them.
	own, err := os.OpenRoot(p.Dir)
	if err != nil {
		return nil, err
	}
	defer own.Close()
	tree, err := os.OpenRoot(p.Workspace)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	coverage, places := Coverage{}, newLocator(p.Workspace, files)
	read := func(root *os.Root, name string) []byte {
		if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxReportBytes {
			return nil
		}
		content, _ := root.ReadFile(name)
		return content
	}
	lcov, lcovErr := fs.Glob(own.FS(), reportsDir+"/*"+lcovExtension)
	scripts, scriptsErr := fs.Glob(own.FS(), coverageDir+"/*/lcov.info")
	for _, name := range slices.Concat(lcov, scripts) {
		folder, _ := url.PathUnescape(path.Base(path.Dir(name))) // It is where the runner ran.
		coverage.readLCOV(read(own, name), places.from(folder))
	}
	raw, rawErr := fs.Glob(own.FS(), coverageDir+"/*.json")
	for _, name := range raw {
		coverage.readV8(read(own, name), places, func(file string) []byte {
			if !slices.Contains(p.Cover, file) {
				return nil
			}
			return read(tree, file)
		})
	}
	// Two tools need not agree on which lines hold a statement.
	others := Coverage{}
	for _, name := range reports {
		others.readLCOV(read(tree, name), places.from(path.Dir(name)))
		others.readXML(read(tree, name), places.from(path.Dir(name)))
	}
	wanted := Coverage{}
	for _, file := range p.Cover {
		if wanted[file] = coverage[file]; coverage[file] == nil {
			wanted[file] = others[file]
		}
	}
	return wanted, errors.Join(lcovErr, scriptsErr, rawErr)
}

func (c Coverage) readLCOV(report []byte, places locator) {
	file := ""
	for text := range strings.Lines(string(report)) {
		var line, count int
		if name, found := strings.CutPrefix(text, "SF:"); found {
			file = places.find(strings.TrimSpace(name))
		} else if _, err := fmt.Sscanf(text, "DA:%d,%d", &line, &count); err == nil {
			c.add(file, line, count > 0)
		}
	}
}

// readXML takes Cobertura's format and JaCoCo's.
func (c Coverage) readXML(report []byte, places locator) {
	var parsed struct {
		Classes []struct {
			File  string `xml:"filename,attr"`
			Lines []struct {
				Number int `xml:"number,attr"`
				Hits   int `xml:"hits,attr"`
			} `xml:"lines>line"`
		} `xml:"packages>package>classes>class"`
		Packages []struct {
			Name  string `xml:"name,attr"`
			Files []struct {
				Name  string `xml:"name,attr"`
				Lines []struct {
					Number  int `xml:"nr,attr"`
					Covered int `xml:"ci,attr"`
				} `xml:"line"`
			} `xml:"sourcefile"`
		} `xml:"package"`
	}
	if xml.Unmarshal(report, &parsed) != nil {
		return
	}
	for _, class := range parsed.Classes {
		file := places.find(class.File)
		for _, line := range class.Lines {
			c.add(file, line.Number, line.Hits > 0)
		}
	}
	for _, pkg := range parsed.Packages {
		for _, source := range pkg.Files {
			file := places.find(path.Join(pkg.Name, source.Name))
			for _, line := range source.Lines {
				c.add(file, line.Number, line.Covered > 0)
			}
		}
	}
}

// readV8 takes a line to have run if its first character did. It passes over a script that was compiled from its file, as its offsets are of other text.
func (c Coverage) readV8(report []byte, places locator, sourceOf func(file string) []byte) {
	type extent struct{ StartOffset, EndOffset, Count int }
	var parsed struct {
		Result []struct {
			URL       string
			Functions []struct{ Ranges []extent }
		}
	}
	if json.Unmarshal(report, &parsed) != nil {
		return
	}
	for _, script := range parsed.Result {
		address, err := url.Parse(script.URL)
		if err != nil || address.Scheme != "file" || strings.Contains(address.Path, "/node_modules/") {
			continue
		}
		file := places.relative(address.Path)
		var extents []extent
		for _, function := range script.Functions {
			extents = append(extents, function.Ranges...)
		}
		source := sourceOf(file)
		if len(source) == 0 || len(extents) == 0 || extents[0].StartOffset != 0 || extents[0].EndOffset != len(utf16.Encode(bytes.Runes(source))) {
			continue
		}
		offset := 0
		for i, line := range bytes.SplitAfter(source, []byte("\n")) {
			first, innermost := offset+len(line)-len(bytes.TrimLeft(line, " \t}")), extents[0]
			for _, e := range extents {
				if e.StartOffset <= first && first < e.EndOffset && e.EndOffset-e.StartOffset <= innermost.EndOffset-innermost.StartOffset {
					innermost = e
				}
			}
			c.add(file, i+1, innermost.Count > 0)
			offset += len(utf16.Encode(bytes.Runes(line)))
		}
	}
}

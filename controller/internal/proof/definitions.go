package proof

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gh-factory/controller/record"
	"gh-factory/runtime/lazy"
)

// isCheckConfig tells the files that are wholly about how the checks run.
func isCheckConfig(file string) bool { return matches(file, known().Config...) }

const workflows = ".github/workflows/*.{yml,yaml}"

// parts are the pieces of a file that define checks, by name.
type parts map[string]string

// editedChecks finds the edits that may weaken what defines the checks. files are all in which that is edited, be it only tightened.
func (p *prover) editedChecks(ctx context.Context) (weakened []record.Weakening, files []string, _ error) {
	used, err := p.usage(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, change := range p.changes {
		if p.onlyBringsChecks(change) {
			continue
		}
		old, oldErr := p.read(ctx, p.Workspace.BaseTree, change.Path)
		now, err := p.read(ctx, p.Tree, change.Path)
		if err := cmp.Or(oldErr, err); err != nil {
			return nil, nil, err
		}
		found, edited := editsTo(change.Path, tidy(old), tidy(now), used, p.TestFiles)
		weakened = append(weakened, found...)
		if edited {
			files = append(files, change.Path)
		}
	}
	return weakened, files, nil
}

func editsTo(file, old, now string, used usage, testFiles []string) (weakened []record.Weakening, edited bool) {
	was, is := checkParts(file, old, used, testFiles), checkParts(file, now, used, testFiles)
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, after := was[name], is[name]
		edited = edited || before != after
		if before == after || onlyTightens(file, now, before, after) {
			continue
		}
		edit := record.Weakening{Kind: record.WeakenedDefinition, Subject: strings.TrimSuffix(file+": "+name, ": "), Path: file}
		if len(before)+len(after) < 400 {
			edit.Detail = fmt.Sprintf("from %q to %q", before, after)
		}
		weakened = append(weakened, edit)
	}
	return weakened, edited
}

// A comment after a backslash is not idle: it ends the command.
var idleLines = lazy.Regexp(`(?m)(^|[^\\\n])(\n+[ \t]*(#|//)( .*|$))+`)

// tidy makes a file the same that was only saved in another way, or commented.
func tidy(content []byte) string {
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
	return strings.TrimSpace(idleLines().ReplaceAllString("\n"+text, "$1"))
}

func checkParts(file, content string, used usage, testFiles []string) parts {
	found, name := parts{}, path.Base(file)
	switch settings := known().ConfigParts[name]; {
	case isCheckConfig(file):
		found[""] = content
	case isMakefile(file):
		return used.makeParts(file, content)
	case settings != nil:
		found = settings(content)
		for script, text := range namedScripts(file, content) {
			if hasScripts(file) && used.words[script] {
				found[script] = text
			}
		}
	case used.configuresProgram(file),
		used.drivesChecks(file, content) && !namesTests(file) && !matches(file, testFiles...):
		found[""] = content
	}
	for pattern, block := range known().ConfigBlocks {
		if matches(file, pattern) {
			found["test settings"] = strings.Join(regexp.MustCompile(block).FindAllString(content, -1), "\n")
		}
	}
	return found
}

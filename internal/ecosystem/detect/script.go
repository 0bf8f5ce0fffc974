package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"gh-factory/internal/ecosystem/scan"
	"gh-factory/internal/workflow"
	"gh-factory/runtime/lazy"
)

// place is where a command stands: what a script has set up by then, and how it was reached.
type place struct {
	dir, source, via string
	// hint is the name of the step or the script.
	hint      string
	ecosystem scan.Ecosystem
	variables []variable
	enter     func(string) string
	depth     int
	// pushed are the folders that popd goes back to.
	pushed []string
}

// variable is an assignment, or a statement that makes some. One that is not exported matters only to a command that names it.
type variable struct {
	name, text string
	exported   bool
}

func exported(assignments ...string) (variables []variable) {
	for _, text := range assignments {
		name, _, _ := strings.Cut(text, "=")
		variables = append(variables, variable{name, text, true})
	}
	return variables
}

// command is one that can be judged on its own. Its kind is empty when that is not known.
type command struct {
	place
	text string
	kind scan.Kind
	// plain is set for one that is a single call, before which variables can stand.
	plain, reports bool
	// programs are all that it starts, and identity is what it has in common with its variants.
	programs []string
	identity string
	first    []scan.Provision
	// obstacle says why it is not run, where its kind does not.
	obstacle string
	// ofOtherLeg is set in a further leg of a matrix, which counts only for the checks that the first lacks.
	ofOtherLeg bool
}

func (c command) isCheck() bool { return c.kind == scan.Test || c.kind == scan.Lint }

func (c command) matters() bool { return c.kind != scan.Quiet && c.kind != scan.Arranges }

// unfit is one that the sandbox must not run, or cannot.
func (c command) unfit() bool {
	return slices.Contains([]scan.Kind{scan.Installs, scan.Measures, scan.Online, scan.Rewrites, scan.Publishes}, c.kind)
}

func (c command) unresolved() bool {
	return strings.Contains(c.script(), workflow.Unknown) || strings.Contains(c.text, workflow.Secret)
}

// script is the command as it runs from the repository's root.
func (c command) script() string {
	text, simple := c.text, c.plain
	if c.enter != nil {
		text = c.enter(text)
	}
	var steps, assignments []string
	for _, v := range slices.Backward(c.variables) {
		named := v.name == "" || strings.Contains(strings.ReplaceAll(c.text+strings.Join(steps, " "), "${", "$"), "$"+v.name)
		if simple = simple && !named; v.exported {
			steps, assignments = slices.Insert(steps, 0, "export "+v.text), slices.Insert(assignments, 0, v.text)
		} else if named {
			steps = slices.Insert(steps, 0, v.text)
		}
	}
	if simple && !strings.HasPrefix(text, "export ") {
		text, steps = strings.Join(append(assignments, text), " "), nil
	}
	if !c.plain && (len(steps) > 0 || c.dir != ".") {
		text = "{ " + text + "\n}"
	}
	script := scan.InFolder(c.dir, append(steps, text)...)
	if strings.Contains(script, "GITHUB_WORKSPACE") {
		script = `GITHUB_WORKSPACE=$PWD; ` + script
	}
	return script
}

// read takes a script apart. It leaves at as the script does.
func (r *reader) read(text string, at *place) []command {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	const deepest, most = 8, 2000
	if r.scripts++; err != nil || at.depth > deepest || r.scripts > most {
		return []command{{place: *at, text: strings.TrimSpace(text), obstacle: "it could not be read as a bash script"}}
	}
	return r.statements(text, file.Stmts, at)
}

func (r *reader) statements(text string, statements []*syntax.Stmt, at *place) (commands []command) {
	for _, statement := range statements {
		commands = append(commands, r.statement(text, statement, at)...)
	}
	return commands
}

func sourceOf(text string, node syntax.Node) string {
	return strings.TrimRight(strings.ReplaceAll(text[node.Pos().Offset():min(int(node.End().Offset()), len(text))], "\\\n", " "), "; \n")
}

var (
	exportsToJob = lazy.Regexp(`^echo (?:"(\w+)=([^"$]*)"|'(\w+)=([^']*)'|(\w+)=([\w./-]*)) *>> *"?\$\{?GITHUB_ENV`)
	runnersFiles = lazy.Regexp(`\bGITHUB_(ENV|OUTPUT|PATH|STEP_SUMMARY)\b`)
)

func (r *reader) statement(text string, statement *syntax.Stmt, at *place) []command {
	source := sourceOf(text, statement)
	if match := exportsToJob().FindStringSubmatch(source); match != nil {
		r.jobVariables = append(r.jobVariables, match[1]+match[3]+match[5]+"="+scan.Quote(match[2]+match[4]+match[6]))
		return nil
	}
	plain := !statement.Negated && !statement.Background && len(statement.Redirs) == 0
	switch node := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if node.Op == syntax.AndStmt && !isCondition(node.X) {
			return append(r.statement(text, node.X, at), r.statement(text, node.Y, at)...)
		} else if node.Op == syntax.OrStmt && changesFolder().MatchString(source) {
			return r.statement(text, node.X, at)
		}
	case *syntax.Subshell:
		if plain {
			return r.read(text[node.Lparen.Offset()+1:node.Rparen.Offset()], new(*at))
		}
	case *syntax.IfClause:
		if branch, decided := takenBranch(text, node); decided {
			return r.statements(text, branch, at)
		}
	case *syntax.DeclClause:
		if len(node.Args) == 1 && node.Args[0].Name != nil && node.Args[0].Value != nil && !strings.Contains(source, "$(") {
			r.assign(at, node.Args[0].Name.Value, sourceOf(text, node.Args[0]), node.Variant.Value == "export")
			return nil
		}
	case *syntax.CallExpr:
		if len(node.Args) == 0 && len(node.Assigns) == 1 && !strings.Contains(source, "$(") {
			r.assign(at, node.Assigns[0].Name.Value, source, false)
			return nil
		}
		if changesFolder().MatchString(source) && len(node.Args) > 0 {
			at.move(node.Args[0].Lit(), unquoted(sourceOf(text, node.Args[len(node.Args)-1])))
			return nil
		}
		if len(node.Args) > 0 && plain && !strings.Contains(source, "$(") && !treeIsClean().MatchString(source) {
			return r.call(text, node, *at)
		}
	}
	return r.compound(text, statement, at)
}

var changesFolder = lazy.Regexp(`^(cd|pushd|popd)($|\s)`)

func (at *place) move(how, to string) {
	from, last := at.dir, len(at.pushed)-1
	switch {
	case (how == "popd" || to == "-") && last >= 0:
		at.dir, at.pushed = at.pushed[last], at.pushed[:last]
		return
	case strings.HasPrefix(to, workflow.Workspace):
		at.dir = path.Join(".", strings.TrimPrefix(to, workflow.Workspace))
	case to == how || strings.ContainsAny(to, "$`~") || path.IsAbs(to):
		at.dir = path.Join(from, workflow.Unknown)
	default:
		at.dir = path.Join(from, to)
	}
	at.pushed = append(slices.Clip(at.pushed), from)
}

// assign passes over a place in the runner's home, where the sandbox has its own.
func (r *reader) assign(at *place, name, text string, exported bool) {
	if !r.matches(`^(export )?(`+r.Rules.CI.Homes+`)=`, text) && (!exported || !strings.Contains(text, workflow.Unknown)) {
		at.variables = append(slices.Clip(at.variables), variable{name, text, exported})
	}
}

var constantTest = lazy.Regexp(`^\[\[? +["']?([\w.-]*)["']? +(==?|!=) +["']?([\w.-]*)["']? +\]\]?$`)

// takenBranch decides an if that only compares what the matrix has filled in.
func takenBranch(text string, clause *syntax.IfClause) (_ []*syntax.Stmt, decided bool) {
	for ; clause != nil; clause = clause.Else {
		if len(clause.Cond) == 0 {
			return clause.Then, true
		}
		test := constantTest().FindStringSubmatch(sourceOf(text, clause.Cond[0]))
		if test == nil || len(clause.Cond) > 1 || strings.Contains(test[0], workflow.Unknown) {
			return nil, false
		} else if (test[1] == test[3]) != (test[2] == "!=") {
			return clause.Then, true
		}
	}
	return nil, true
}

// isCondition tells "test -f x && …", whose first half is no check.
func isCondition(statement *syntax.Stmt) bool {
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	_, isTest := statement.Cmd.(*syntax.TestClause)
	return isTest || isCall && len(call.Args) > 0 && slices.Contains([]string{"[", "test", "command", "which", "type"}, call.Args[0].Lit())
}

// compound is judged whole, by the calls in it. One that only sets variables goes before the commands that follow.
func (r *reader) compound(text string, statement *syntax.Stmt, at *place) []command {
	var parts []command
	assigns, source := false, sourceOf(text, statement)
	for node := range syntax.Preorder(statement) {
		switch node := node.(type) {
		case *syntax.DeclClause:
			assigns = true
		case *syntax.CallExpr:
			if assigns = assigns || len(node.Args) == 0; len(node.Args) > 0 {
				parts = append(parts, r.call(text, node, *at)...)
			}
		}
	}
	if assigns && !slices.ContainsFunc(parts, command.matters) && !runnersFiles().MatchString(source) && !strings.Contains(source, workflow.Unknown) {
		r.assign(at, "", source, false)
		return nil
	}
	whole := merge(parts, *at, source)
	if at.depth == 0 && whole.kind == scan.Quiet && treeIsClean().MatchString(source) {
		whole.kind, whole.obstacle = scan.Lint, "it looks for files that another step rewrites"
	} else if at.depth == 0 && whole.kind == scan.Quiet && assertion().MatchString(source) && readsFiles().MatchString(source) && !strings.Contains(source, workflow.Unknown) {
		whole.kind, whole.identity = scan.Lint, source
	}
	if runnersFiles().MatchString(source) && (!whole.isCheck() || whole.ecosystem == "") || statement.Background {
		whole.kind = scan.Quiet
	} else if binary, is := statement.Cmd.(*syntax.BinaryCmd); is && binary.Op == syntax.OrStmt && slices.Contains([]string{"true", ":"}, sourceOf(text, binary.Y)) {
		whole.obstacle = workflow.MayFail
	} else if is && binary.Op == syntax.Pipe && whole.isCheck() && !strings.Contains(source, "grep") {
		whole.text = "set -o pipefail; " + source
	}
	return []command{whole}
}

// A step can be a check made of the shell's own programs.
var (
	assertion   = lazy.Regexp(`^(!|test|\[+) |\bexit +[1-9]`)
	readsFiles  = lazy.Regexp(`\b(e?grep|find|awk|jq|wc)\b`)
	treeIsClean = lazy.Regexp(`\bgit (diff\S* .*--(exit-code|quiet)|status .*(--porcelain|--short|-s))`)
)

// merge makes one command of several. It is the worst of them, or else the one that tells most.
func merge(parts []command, at place, text string) command {
	whole := command{place: at, text: text, kind: scan.Quiet, identity: text}
	order := []scan.Kind{scan.Quiet, scan.Arranges, "", scan.Build, scan.Lint, scan.Test, scan.Installs, scan.Measures, scan.Online, scan.Rewrites, scan.Publishes}
	for _, part := range parts {
		if slices.Index(order, part.kind) > slices.Index(order, whole.kind) {
			whole.kind, whole.ecosystem, whole.reports, whole.identity = part.kind, cmp.Or(part.ecosystem, at.ecosystem), part.reports, part.identity
		}
		whole.programs, whole.first = append(whole.programs, part.programs...), append(whole.first, part.first...)
	}
	return whole
}

func unquoted(word string) string { return strings.Trim(word, `"'`) }

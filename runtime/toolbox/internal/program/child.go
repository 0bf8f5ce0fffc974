package program

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// child is the program's side of the pipe.
type child struct {
	mu       sync.Mutex
	requests *json.Encoder
	answers  *json.Decoder
	inTool   atomic.Bool
}

// RunIfAsked never returns in a process that Run started.
func RunIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != helperFlag {
		return
	}
	c := &child{requests: json.NewEncoder(os.Stdout), answers: json.NewDecoder(os.Stdin)}
	limitMemory()
	debug.SetMemoryLimit(maxMemory / 2)
	debug.SetMaxStack(maxMemory / 4)
	go func() { c.end(c.watch()) }()
	var job Job
	err := c.answers.Decode(&job)
	if err == nil {
		err = c.execute(job)
	}
	c.end(err)
}

func (c *child) send(r request) {
	c.mu.Lock()
	if c.requests.Encode(r) != nil || r.Ended {
		os.Exit(0)
	}
	c.mu.Unlock()
}

func (c *child) end(err error) {
	if err != nil {
		c.send(request{Ended: true, Error: err.Error()})
	}
	c.send(request{Ended: true})
}

// watch returns the limit that was passed. It also sees what no count of steps can: one long call of a built-in function.
func (c *child) watch() error {
	const tick = 10 * time.Millisecond
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for computed := time.Duration(0); computed < maxCompute; time.Sleep(tick) {
		if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
			return errMemory
		}
		if !c.inTool.Load() {
			computed += tick
		}
	}
	return fmt.Errorf("the program computed for over %s", maxCompute)
}

// dialect allows all of Python that Starlark can have.
func dialect() *syntax.FileOptions {
	return &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
}

const programName = "program"

// predeclared has every tool as one that the role lacks, so a helper loads for any role.
func predeclared() starlark.StringDict {
	names := starlark.StringDict{"json": jsonModule(), "re": regexpModule()}
	for _, name := range []string{"view", "glob", "grep", "create", "edit", "bash", "install", "view_diff"} {
		names[name] = builtin(name, func(starlark.Tuple, []starlark.Tuple) (starlark.Value, error) {
			return nil, fmt.Errorf("you do not have the tool %s", name)
		})
	}
	return names
}

func (c *child) execute(job Job) error {
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, text string) { c.send(request{Print: text}) }}
	thread.SetMaxExecutionSteps(maxSteps)
	names := predeclared()
	for _, function := range job.Functions {
		names[function.Name] = c.builtin(function)
	}
	for _, helper := range append([]Source{{"prelude", prelude}}, job.Helpers...) {
		defined, err := starlark.ExecFileOptions(dialect(), thread, helper.Name, helper.Text, names)
		if err != nil {
			return fmt.Errorf("the operator's helper does not load: %w", err)
		}
		for name, value := range defined {
			if !strings.HasPrefix(name, "_") {
				names[name] = value
			}
		}
	}
	code := withoutImports(job.Code)
	if _, err := starlark.ExecFileOptions(dialect(), thread, programName, code, names); err != nil {
		return explain(err, code)
	}
	return nil
}

// prelude is the Python that models write most, and Starlark lacks.
const prelude = `
_print, _enumerate, _min, _max = print, enumerate, min, max

def print(*values, sep = " ", end = "\n", flush = False):
    _print(sep.join([str(value) for value in values]) + end)

def enumerate(items, start = 0):
    return _enumerate(items, start)

def _with_default(choose):
    def chosen(*args, **named):
        if "default" in named and not args[0]:
            return named["default"]
        named.pop("default", None)
        return choose(*args, **named)
    return chosen

min, max = _with_default(_min), _with_default(_max)

def sum(items, start = 0):
    for item in items:
        start += item
    return start
`

func (c *child) builtin(function Function) *starlark.Builtin {
	// grep's flags are no identifiers.
	aliases := map[starlark.Value]string{starlark.String("ignore_case"): "-i", starlark.String("context"): "-C"}
	return starlark.NewBuiltin(function.Name, func(thread *starlark.Thread, _ *starlark.Builtin, positional starlark.Tuple, named []starlark.Tuple) (starlark.Value, error) {
		if len(positional) > len(function.Parameters) {
			return nil, fmt.Errorf("%s takes (%s)", function.Name, strings.Join(function.Parameters, ", "))
		}
		for i, value := range positional {
			named = append(slices.Clip(named), starlark.Tuple{starlark.String(function.Parameters[i]), value})
		}
		args := starlark.NewDict(len(named))
		for _, pair := range named {
			if alias, found := aliases[pair[0]]; found {
				pair = starlark.Tuple{starlark.String(alias), pair[1]}
			}
			_ = args.SetKey(pair[0], pair[1]) // A string is always a key.
		}
		encoded, err := starlark.Call(thread, starlarkjson.Module.Members["encode"], starlark.Tuple{args}, nil)
		if err != nil {
			return nil, err
		}
		text, err := c.call(function.Name, json.RawMessage(encoded.(starlark.String)))
		if err != nil || !function.Lines {
			return starlark.String(text), err
		}
		var lines []starlark.Value
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' }) {
			lines = append(lines, starlark.String(line))
		}
		return starlark.NewList(lines), nil
	})
}

func (c *child) call(tool string, args json.RawMessage) (string, error) {
	c.inTool.Store(true)
	defer c.inTool.Store(false)
	c.send(request{Tool: tool, Args: args})
	var reply answer
	if err := c.answers.Decode(&reply); err != nil {
		c.end(err)
	}
	if reply.Error != "" {
		return "", errors.New(tool + ": " + reply.Error)
	}
	return reply.Text, nil
}

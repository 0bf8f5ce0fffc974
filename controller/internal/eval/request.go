package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gh-factory/controller/config"
	"gh-factory/controller/evaluation"
	"gh-factory/controller/internal/patches"
	"gh-factory/controller/internal/runtimes"
	"gh-factory/controller/internal/target"
	"gh-factory/controller/internal/taskfile"
	"gh-factory/controller/record"
	"gh-factory/internal/limited"
)

// DefaultLimit is the number of cases that a search looks for.
const DefaultLimit = 10

// Request is a new evaluation. Target's Base is the commit whose history is searched.
type Request struct {
	target.Target
	// Runtime and Script, like the model profile, hold for each set-up that does not name its own.
	Runtime record.Runtime
	Script  string
	// Setups are each as --setup takes it. None stands for today's settings.
	Setups []string
	// Cases is a file to use in the place of a search. Save is a new file for the chosen ones.
	Cases, Save string
	// Limit is DefaultLimit for a search, and all for a file, when it is 0.
	Limit int
	// Shard is I/N, or empty.
	Shard string
	// Cap is for the whole evaluation. Its dollars are the setting budget.max_usd when they are 0.
	Cap    config.Budget
	DryRun bool
}

func (r Request) evaluation(m *target.Machine) (e *evaluation.Evaluation, err error) {
	now := time.Now().UTC()
	e = &evaluation.Evaluation{
		Format: evaluation.Format, ID: record.NewID(now), CreatedAt: now, State: evaluation.Unfinished, ConfigFile: m.Config.File, Limit: r.Limit, SaveTo: r.Save,
		Cases: []evaluation.Case{}, Dropped: []evaluation.Dropped{}, Trials: []evaluation.Trial{}, Warnings: []string{},
	}
	if r.DryRun {
		e.State = evaluation.DryRun
	}
	if e.Setups, err = r.setups(m); err != nil {
		return nil, err
	}
	if err := r.checkSave(&e.SaveTo); err != nil {
		return nil, err
	}
	e.SaveTo = cmp.Or(e.SaveTo, filepath.Join(evaluation.NewStore(m.DataDir).Dir(e.ID), "cases.yaml"))
	switch {
	case r.Limit < 0:
		return nil, errors.New("--limit must be at least 1")
	case r.Cases == "" && r.Shard != "":
		return nil, errors.New("--shard needs --cases, so that all shards divide one list: write that with --dry-run --save FILE")
	case r.Cases == "":
		e.Limit = cmp.Or(r.Limit, DefaultLimit)
		return e, nil
	}
	text, err := readText(r.Cases, 8)
	if err == nil {
		e.Given, err = evaluation.ParseCases(text)
	}
	if err != nil {
		return nil, fmt.Errorf("the cases in %s: %w", r.Cases, err)
	}
	return e, r.takeShard(e)
}

func (r Request) checkSave(path *string) error {
	if *path == "" {
		return nil
	} else if _, err := os.Lstat(*path); err == nil {
		return fmt.Errorf("%s exists, and may hold your edits: give it as --cases, or give --save a new name", *path)
	} else if info, err := os.Stat(filepath.Dir(*path)); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s for --save: make it first", filepath.Dir(*path))
	}
	return target.MakeAbsolute(path)
}

// takeShard applies the limit first, as no shard knows which cases the others drop.
func (r Request) takeShard(e *evaluation.Evaluation) error {
	if r.Shard == "" {
		return nil
	}
	shard := &e.Shard
	if _, err := fmt.Sscanf(r.Shard+"\n", "%d/%d\n", &shard.Index, &shard.Count); err != nil || shard.Index < 1 || shard.Index > shard.Count {
		return fmt.Errorf("--shard is %q: give I/N, with I from 1 to N", r.Shard)
	}
	all := e.Given[:min(len(e.Given), cmp.Or(r.Limit, len(e.Given)))]
	shard.Listed, shard.Digest, e.Given = len(all), patches.Digest(fmt.Appendf(nil, "%q", all)), nil
	for i, entry := range all {
		if i%shard.Count == shard.Index-1 {
			e.Given = append(e.Given, entry)
		}
	}
	return nil
}

func (r Request) setups(m *target.Machine) (all []evaluation.Setup, _ error) {
	names := r.Setups
	if len(names) == 0 {
		names = []string{"default"}
	}
	for _, name := range names {
		setup, err := parseSetup(name, evaluation.Setup{Runtime: r.Runtime, ModelProfile: r.ModelProfile, ConfigFile: m.Config.File, Script: r.Script})
		if err == nil {
			setup.Runtime, err = runtimes.Choose(m, setup.Runtime)
		}
		if err = cmp.Or(err, target.MakeAbsolute(&setup.ConfigFile), target.MakeAbsolute(&setup.Script)); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, func(other evaluation.Setup) bool { return other.Name == setup.Name }) {
			return nil, fmt.Errorf("the set-up %s is given twice: leave one out", name)
		}
		all = append(all, setup)
	}
	return all, nil
}

// parseSetup changes a set-up by parts that are joined with commas: a route, or KEY=VALUE.
func parseSetup(name string, setup evaluation.Setup) (evaluation.Setup, error) {
	routes := append(config.Routes(), string(record.RoutePlain))
	setup.Name = name
	var seen []string
	for part := range strings.SplitSeq(name, ",") {
		key, value, isPair := strings.Cut(strings.TrimSpace(part), "=")
		if key = strings.ToLower(key); !isPair {
			key, value = "route", key
		}
		switch {
		case slices.Contains(seen, key):
			return setup, fmt.Errorf("the set-up %q gives its %s twice: repeat --setup to compare two", name, key)
		case key == "route" && value == "default":
		case key == "route" && slices.Contains(routes, strings.ToLower(value)):
			setup.Route = strings.ToLower(value)
		case key == "profile" && value != "":
			setup.ModelProfile = strings.ToLower(value)
		case key == "runtime" && value != "":
			setup.Runtime = record.Runtime(value)
		case key == "config" && value != "":
			setup.ConfigFile = value
		case key == "script" && value != "":
			setup.Script = value
		default:
			return setup, fmt.Errorf("the set-up %q has %q: its parts are default, %s, profile=NAME, runtime=NAME, config=FILE and script=FILE", name, part, strings.Join(routes, ", "))
		}
		seen = append(seen, key)
	}
	return setup, nil
}

// readText refuses a file of more than most MiB.
func readText(path string, most int) (string, error) {
	content, err := limited.ReadFile(path, most<<20)
	if err != nil || len(content) > most<<20 {
		return "", cmp.Or(err, fmt.Errorf("it is over the limit of %d MiB: split it", most))
	}
	text, err := taskfile.Decode(content)
	return text, cmp.Or(err, taskfile.CheckText("file", text))
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxProblems keeps the error for a file that is no configuration at all readable.
const maxProblems = 10

// merger lays files over each other, key by key.
type merger struct {
	config   Config
	provider Provider
	keys     keyTable
	// sources says where each key that has a value got it.
	sources        map[string]string
	packagedBudget Budget
	problems       []error
	warnings       []string
}

func newMerger() *merger {
	m := &merger{sources: map[string]string{"provider.type": packagedSource}, provider: Provider{Type: "openai"}}
	m.keys = keysOf(&m.config, &m.provider)
	return m
}

func (m *merger) fail(format string, args ...any) {
	if len(m.problems) < maxProblems {
		m.problems = append(m.problems, fmt.Errorf(format, args...))
	}
}

func (m *merger) add(l layer) {
	root, err := l.parse()
	if err != nil {
		m.fail("%w", err)
	} else if root != nil {
		m.section(l, "", root)
	}
	if l.packaged {
		m.packagedBudget = m.config.Budget
	}
}

func (m *merger) section(l layer, section string, node *yaml.Node) {
	if isNull(node) && node.Value == "" {
		return // every line under it is commented out
	}
	known := m.keys.children(section)
	if node.Kind != yaml.MappingNode {
		m.fail("%s: %s %w", l.at(node), cmp.Or(section, "the file"), mustBe("a mapping (keys: "+strings.Join(known, ", ")+")", node))
		return
	}
	entries, err := l.entries(node)
	if err != nil {
		m.fail("%w", err)
		return
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.key.Value == "model" || e.key.Value == "lines" }) {
		m.resetRole(section)
	}
	if slices.Contains(known, anyName) {
		m.namedEntries(l, section, entries)
		return
	}
	for _, e := range entries {
		name := join(section, e.key.Value)
		leaf := slices.IndexFunc(m.keys, func(k key) bool { return k.name == name })
		switch {
		case len(m.problems) == maxProblems:
			return
		case !slices.Contains(known, e.key.Value):
			m.unknown(l, section, e.key)
		case l.repository && operatorOnly(name) && !onlyNarrows(name, e.value):
			m.fail("%s: a repository cannot set %s: move it to your own config.yaml or a --config file", l.at(e.key), name)
		case leaf >= 0:
			m.set(l, m.keys[leaf], e)
		default:
			m.section(l, name, e.value)
		}
	}
}

// namedEntries gives each name its keys when a layer first uses it.
func (m *merger) namedEntries(l layer, section string, entries []entry) {
	const most = 50
	for _, e := range entries {
		name, err := ownName(e.key)
		if err == nil && len(m.keys.children(section)) > most {
			err = fmt.Errorf("is one too many: keep at most %d", most)
		}
		if err != nil {
			m.fail("%s: a name under %s %w", l.at(e.key), section, err)
			continue
		}
		if path := join(section, name); m.sources[path] == "" {
			at := slices.IndexFunc(m.keys, func(k key) bool { return strings.HasPrefix(k.name, join(section, anyName)) })
			m.keys, m.sources[path] = slices.Insert(m.keys, at, m.config.addEntry(section, name)...), l.at(e.key)
		}
		m.section(l, join(section, name), e.value)
	}
}

// onlyNarrows tells the one setting of the sandbox that a repository may make.
func onlyNarrows(name string, value *yaml.Node) bool {
	entries := value.Content
	return name == "sandbox" && value.Kind == yaml.MappingNode && len(entries) == 2 && entries[0].Value == "history" && strings.EqualFold(entries[1].Value, HistoryBase)
}

func (m *merger) unknown(l layer, section string, name *yaml.Node) {
	hint := ""
	if strings.Contains(name.Value, ".") {
		hint = ", written as nested keys"
	}
	m.fail("%s: unknown key %q: the nearest known key is %s%s",
		l.at(name), join(section, shorten(name.Value)), m.keys.nearest(section, name.Value), hint)
}

// resetRole forgets what lower layers said about a role, as it was meant for another model.
func (m *merger) resetRole(section string) {
	for _, r := range m.config.Models.roles() {
		if r.key == section {
			*r.model = Model{}
			maps.DeleteFunc(m.sources, func(name, _ string) bool { return strings.HasPrefix(name, section+".") })
		}
	}
}

func (m *merger) set(l layer, leaf key, e entry) {
	before := m.config.Budget
	if err := leaf.set(e.value); err != nil {
		place := e.key
		if inList, ok := errors.AsType[itemError](err); ok {
			place = inList.item
		}
		m.fail("%s: %s %w", l.at(place), leaf.name, err)
		return
	}
	if !l.repository || !m.config.Budget.exceeds(before) {
		m.sources[leaf.name] = l.at(e.key)
		return
	}
	// A user whose own cap is tighter than a modest repository's must still be able to work there.
	raises := m.config.Budget.exceeds(before, m.packagedBudget)
	m.config.Budget = before
	message := fmt.Sprintf("%s: a repository can only lower %s, which is %s (%s)", l.at(e.key), leaf.name, leaf.get(), m.sources[leaf.name])
	if raises {
		m.fail("%s: lower it there, or raise it in your own config.yaml", message)
	} else {
		m.warnings = append(m.warnings, message+", so that limit stays")
	}
}

// exceeds tells whether some cap is higher in b than in every one of the others.
func (b Budget) exceeds(others ...Budget) bool {
	var most Budget
	for _, other := range others {
		most = Budget{max(most.MaxUSD, other.MaxUSD), max(most.MaxTokens, other.MaxTokens), max(most.MaxMinutes, other.MaxMinutes), max(most.MaxAttempts, other.MaxAttempts)}
	}
	return b.MaxUSD > most.MaxUSD || b.MaxTokens > most.MaxTokens || b.MaxMinutes > most.MaxMinutes || b.MaxAttempts > most.MaxAttempts
}

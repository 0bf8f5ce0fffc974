package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"gh-factory/runtime/agent"
	"gh-factory/runtime/lazy"
)

// model is what a provider's list says. A limit that it does not give is zero.
type model struct {
	name                        string
	efforts                     []string
	contextTokens, outputTokens int64
	// byNameOnly is one that no role gets unasked: it cannot hold a conversation, or its name hides its family.
	byNameOnly bool
	// Claude's older models think within a budget of tokens, and some of those take no effort.
	thinksByBudget, takesNoEffort bool
	// cachesOnRequest is Claude behind OpenRouter, and parallelOnRequest is llama.cpp, which otherwise allows one call a turn.
	cachesOnRequest, parallelOnRequest bool
	// ofOpenAI is in OpenAI's own list, even if that came through a proxy.
	ofOpenAI bool
}

// notForChat are the words by which vendors name their other models. Most lists do not say what a model is for.
var notForChat = lazy.Regexp(`(?i)embed|rerank|moderation|tts|speech|whisper|transcribe|audio|realtime|live|image|video|search|computer-use|robotics|turbo-instruct`)

// anyEffort is for a list that does not tell.
func anyEffort() []string {
	return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
}

// Models implements agent.Runtime, with all providers' lists in one.
func (r *Runtime) Models(ctx context.Context) ([]agent.Model, error) {
	if slices.ContainsFunc(r.providers, func(p *provider) bool { return p.Default }) {
		return nil, agent.ErrNoModelList
	}
	lists, group := make([][]model, len(r.providers)), errgroup.Group{}
	for i, p := range r.providers {
		group.Go(func() (err error) {
			if lists[i], err = p.list(ctx); p.Unused {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var all []agent.Model
	for i, p := range r.providers {
		offered := slices.DeleteFunc(slices.Clone(lists[i]), func(m model) bool { return m.byNameOnly })
		for _, choice := range r.named {
			m, listed := find(lists[i], choice.Model)
			onTrust := lists[i] == nil && (choice.Provider == p.Name || len(r.providers) == 1)
			if (listed || onTrust) && !slices.ContainsFunc(offered, func(other model) bool { return other.name == m.name }) {
				offered = append(offered, m)
			}
		}
		if len(offered) == 0 && p.unlisted != nil && !p.Unused {
			return nil, p.unlisted
		}
		for _, m := range offered {
			all = append(all, agent.Model{Name: m.name, ReasoningEfforts: m.efforts, ContextTiers: []string{longContext}, Provider: p.Name})
		}
	}
	if all == nil {
		return nil, &agent.Failure{Kind: agent.FailureSetup, Cause: "no provider lists a model that can call tools", Fix: "name each role's model and provider under models"}
	}
	return all, nil
}

// snapshot is what a list adds to the name by which a model can also be called.
var snapshot = lazy.Regexp(`(-\d{8}|:latest)$`)

// find returns a model of which only the name is known, if the list lacks it.
func find(list []model, name string) (_ model, listed bool) {
	i := slices.IndexFunc(list, func(m model) bool { return m.name == name })
	if i < 0 {
		i = slices.IndexFunc(list, func(m model) bool { return snapshot().ReplaceAllString(m.name, "") == name })
	}
	if i < 0 {
		return model{name: name, efforts: anyEffort()}, false
	}
	found := list[i]
	found.name = name
	return found, true
}

// list asks until it has an answer, and then keeps that.
func (p *provider) list(ctx context.Context) ([]model, error) {
	const patience = time.Minute
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asked {
		return p.models, nil
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := p.retry(limited, func(_ *agent.Failure, pause time.Duration) {
		select {
		case <-limited.Done():
		case <-time.After(pause):
		}
	}, "", func() (err error) {
		p.models, err = p.vendor.list(limited)
		// A key may be allowed to call models and not to list them.
		if refused, ok := errors.AsType[*serverError](err); ok && slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}, refused.status) {
			p.models, p.unlisted, err = nil, p.diagnose(err, ""), nil
		}
		return err
	})
	if ctx.Err() == nil && limited.Err() != nil {
		err = &agent.Failure{Kind: agent.FailureProvider, Cause: p.title() + " did not list its models within a minute", Fix: "try again later"}
	}
	p.asked = err == nil || p.Default && ctx.Err() == nil
	return p.models, err
}

// route finds who serves a choice, and what is known of its model.
func (r *Runtime) route(ctx context.Context, choice agent.Choice) (*provider, model, error) {
	var names []string
	for _, p := range r.providers {
		names = append(names, p.Name)
	}
	at := slices.Index(names, choice.Provider)
	if choice.Provider == "" {
		at = slices.IndexFunc(r.providers, func(p *provider) bool { return p.Default || len(r.providers) == 1 })
	}
	for i, p := range r.providers {
		if i != at && (at >= 0 || choice.Provider != "") {
			continue
		}
		// Without its list a call can still work, and says more if it does not.
		list, err := p.list(ctx)
		if m, listed := find(list, choice.Model); listed || i == at {
			return p, m, nil
		} else if err != nil {
			return nil, m, err
		}
	}
	return nil, model{}, &agent.Failure{
		Kind:  agent.FailureSetup,
		Cause: fmt.Sprintf("none of the providers (%s) is known to serve %s", strings.Join(names, ", "), choice.Model),
		Fix:   "name its provider under models, and configure that under providers",
	}
}

package controller

import "sync"

// pool is the spending of the runs that share one budget while they go side by side. Nil is a run alone.
type pool struct {
	mu    sync.Mutex
	spent map[string]spending
}

// share notes what one run has spent, and returns what the others have.
func (p *pool) share(id string, own spending) (others spending) {
	if p == nil {
		return spending{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spent[id] = own
	for other, spent := range p.spent {
		if other != id {
			others = others.plus(spent)
		}
	}
	return others
}

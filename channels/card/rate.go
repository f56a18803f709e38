package card

import (
	"sync"
	"time"
)

// Call is a kind of call that a service limits.
type Call string

// The calls of a [Driver] that count against rates.
const (
	SendCall   Call = "send"
	EditCall   Call = "edit"
	AttachCall Call = "attach"
	ReplyCall  Call = "reply" // to a command or an answer; a reply to a tap is free
	PromptCall Call = "prompt"
)

// Rate allows Count calls in any period of length Per. Calls whose rates have
// the same Key share that budget. Keys differ between services.
type Rate struct {
	Key   string
	Count int
	Per   time.Duration
}

// Pacer keeps calls within their rates without blocking. It counts in sliding
// windows, since a token bucket lets up to twice the count into one period.
// The zero value is ready, and it is safe for concurrent use.
type Pacer struct {
	mu      sync.Mutex
	budgets map[string]*budget
}

type budget struct {
	calls     []time.Time // the latest, oldest first
	heldUntil time.Time
}

// Take counts one call against all the rates and returns zero. If one of them is
// spent, it counts nothing and returns how long to wait.
func (p *Pacer) Take(rates []Rate, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if wait := p.delay(rates, now); wait > 0 {
		return wait
	}
	for _, rate := range rates {
		b := p.budget(rate.Key)
		b.calls = append(b.calls, now)
		b.calls = b.calls[max(0, len(b.calls)-rate.Count):]
	}
	return 0
}

// Delay returns what Take would, and counts nothing.
func (p *Pacer) Delay(rates []Rate, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.delay(rates, now)
}

// Hold closes the first, and so the narrowest, of the rates until the given time.
// It is how a [RateLimited] failure is obeyed.
func (p *Pacer) Hold(rates []Rate, until time.Time) {
	if len(rates) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if b := p.budget(rates[0].Key); until.After(b.heldUntil) {
		b.heldUntil = until
	}
}

func (p *Pacer) delay(rates []Rate, now time.Time) time.Duration {
	var wait time.Duration
	for _, rate := range rates {
		b := p.budget(rate.Key)
		wait = max(wait, b.heldUntil.Sub(now))
		if len(b.calls) >= rate.Count {
			wait = max(wait, b.calls[len(b.calls)-rate.Count].Add(rate.Per).Sub(now))
		}
	}
	return wait
}

func (p *Pacer) budget(key string) *budget {
	if p.budgets == nil {
		p.budgets = map[string]*budget{}
	}
	if p.budgets[key] == nil {
		p.budgets[key] = &budget{}
	}
	return p.budgets[key]
}

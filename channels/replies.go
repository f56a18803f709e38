package channels

import (
	"context"
	"slices"
	"time"

	"sayso/channels/card"
)

const (
	maxReplies = 128
	replyLife  = 2 * time.Minute
	// tapTimeout is how long a service waits for the reply to a tap.
	tapTimeout = 3 * time.Second
)

// reply is a call that someone is waiting to see. It needs an event's short-lived handles, so it
// is kept in memory, and goes out ahead of the outbox.
type reply struct {
	call    card.Call
	place   card.Place
	make    func(context.Context) error
	expires time.Time
	hold    hold
}

func (c *chat) soon(call card.Call, at card.Place, do func(context.Context) error) {
	select {
	case c.replies <- &reply{call: call, place: at, make: do, expires: time.Now().Add(replyLife)}:
	default:
		c.log.Warn("too many replies are waiting; dropped one", "chat", c.Name)
	}
}

// tell answers whoever caused an event. A failure is only logged: it must not undo what the event did.
func (c *chat) tell(ctx context.Context, ev card.Event, m card.Message) {
	m = c.fit(m)
	switch {
	case ev.Kind != card.Tapped:
		c.soon(card.ReplyCall, ev.Place, func(ctx context.Context) error { return c.driver.Reply(ctx, ev, m) })
	case c.Toasts && (len(m.Blocks) > 1 || len(m.Buttons) > 0):
		c.soon(card.SendCall, ev.Place, func(ctx context.Context) error {
			_, err := c.driver.Send(ctx, ev.Place, m)
			return err
		})
	default:
		c.atOnce(ctx, func(ctx context.Context) error { return c.driver.Reply(ctx, ev, m) })
	}
}

// acknowledge shows that a tap was taken, where that leaves no message behind.
func (c *chat) acknowledge(ctx context.Context, ev card.Event, line card.Block) {
	if c.Toasts && ev.Kind == card.Tapped {
		c.tell(ctx, ev, card.Message{Blocks: []card.Block{line}, Silent: true})
	}
}

func (c *chat) prompt(ctx context.Context, tap card.Event, p card.Prompt) {
	ask := func(ctx context.Context) error { return c.driver.Prompt(ctx, tap, p) }
	if len(c.driver.Rates(card.PromptCall, tap.Place)) == 0 {
		c.atOnce(ctx, ask)
		return
	}
	c.soon(card.PromptCall, tap.Place, ask)
}

func (c *chat) atOnce(ctx context.Context, do func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, tapTimeout)
	defer cancel()
	if err := do(ctx); err != nil {
		c.log.Warn("cannot reply to a tap", "chat", c.Name, "error", err)
	}
}

// sendReply makes the first reply that its rates allow, and reports whether there was one.
func (l *lane) sendReply(ctx context.Context) bool {
	for len(l.replies) > 0 && len(l.waiting) < maxReplies {
		l.waiting = append(l.waiting, <-l.replies)
	}
	l.waiting = slices.DeleteFunc(l.waiting, func(r *reply) bool { return time.Now().After(r.expires) })
	for i, r := range l.waiting {
		rates := l.driver.Rates(r.call, r.place)
		if l.mustWait(time.Until(r.hold.until)) || l.mustWait(l.pacer.Take(rates, time.Now())) {
			continue
		}
		if !l.tryReply(ctx, r, rates) {
			l.waiting = slices.Delete(l.waiting, i, i+1)
		}
		return true
	}
	return false
}

func (l *lane) tryReply(ctx context.Context, r *reply, rates []card.Rate) (again bool) {
	const mostFailures = 4
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	start := time.Now()
	err := r.make(ctx)
	if err == nil {
		return false
	}
	failure := card.AsError(err)
	r.hold = r.hold.failed(start, cardPause)
	if failure.Failure == card.RateLimited {
		r.hold.until = time.Now().Add(max(failure.RetryAfter, time.Second))
		l.pacer.Hold(rates, r.hold.until)
		return true
	}
	if failure.Failure == card.Temporary && r.hold.failures < mostFailures {
		return true
	}
	l.log.Warn("a reply did not go out", "chat", l.Name, "error", err)
	return false
}

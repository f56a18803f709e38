package channels

import (
	"context"
	"errors"
	"maps"
	"time"

	"sayso/approvals/kv"
	"sayso/channels/card"
)

// lookAhead bounds the rows that are read to find one that may go out.
const lookAhead = 1024

var errSuperseded = errors.New("the errand has changed since it was read")

// lane makes one chat's calls, one at a time: the most urgent that its rates allow.
type lane struct {
	*chat
	waiting []*reply
	// holds are the errands that must wait, by key. They are forgotten on a restart, and tried at once.
	holds map[string]hold
	// troubles are the conversations whose latest calls failed.
	troubles map[string]hold
	// outage is the run of temporary failures that no success has ended.
	outage hold
	// wake is when something that cannot go out now may be able to.
	wake    time.Time
	layouts layoutCache
}

func newLane(c *chat) *lane {
	return &lane{chat: c, holds: map[string]hold{}, troubles: map[string]hold{}}
}

func (l *lane) run(ctx context.Context) {
	queued, unwatch := l.store.Watch(topicOutbox)
	defer unwatch()
	_, _ = kv.Read(ctx, l.store, l.usualPlaces) // so that an alert knows where to go
	for ctx.Err() == nil {
		l.wake = time.Time{}
		if l.sendReply(ctx) || l.sendStored(ctx) {
			continue
		}
		var due <-chan time.Time
		if !l.wake.IsZero() {
			due = time.After(time.Until(l.wake))
		}
		select {
		case r := <-l.replies:
			l.waiting = append(l.waiting, r)
		case <-l.reconnected:
			l.retryAll()
		case <-queued:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// mustWait reports whether there is a wait, and has the lane woken after it.
func (l *lane) mustWait(wait time.Duration) bool {
	if at := time.Now().Add(wait); wait > 0 && (l.wake.IsZero() || at.Before(l.wake)) {
		l.wake = at
	}
	return wait > 0
}

// sendStored takes one step of one errand, and reports whether there was any to take.
func (l *lane) sendStored(ctx context.Context) bool {
	var e errand
	var next *step
	err := l.store.View(ctx, func(tx kv.Tx) (err error) {
		if e, err = l.firstReady(tx); err == nil && e.Kind != "" {
			next, err = l.plan(tx, e)
		}
		return err
	})
	if err == nil && e.Kind != "" {
		err = l.take(ctx, e, next)
	}
	switch {
	case err == nil, errors.Is(err, errSuperseded), ctx.Err() != nil:
	case e.Kind == "":
		l.log.Error("cannot read the outbox", "chat", l.Name, "error", err)
		l.mustWait(cardPause)
	default:
		l.log.Error("cannot update the outbox", "chat", l.Name, "error", err)
		l.holds[l.keyOf(e)] = l.holds[l.keyOf(e)].failed(time.Now(), longestPause)
	}
	return e.Kind != ""
}

// firstReady returns the zero errand if none may go out now.
func (l *lane) firstReady(tx kv.Tx) (ready errand, err error) {
	present := map[string]bool{}
	err = outbox.Scan(tx, kv.Range{Prefix: kv.Key(l.Name, ""), Limit: lookAhead}, func(key string, e errand) (bool, error) {
		present[key] = true
		if l.mustWait(max(l.turn(e), e.NotBefore.Sub(tx.Now()), time.Until(l.holds[key].until))) {
			return true, nil
		}
		ready = e
		return false, nil
	})
	if err == nil && ready.Kind == "" {
		maps.DeleteFunc(l.holds, func(key string, _ hold) bool { return !present[key] })
	}
	return ready, err
}

// turn is how long the errand's place makes it wait. What can wait leaves a quarter of each rate for
// the cards to come, and does not spend it on a place that is failing.
func (l *lane) turn(e errand) time.Duration {
	rates := l.driver.Rates(e.call(), e.Place)
	if e.Kind == sendCard || e.Kind == redrawForTap {
		return l.pacer.Delay(rates, time.Now())
	}
	for i := range rates {
		rates[i].Count -= rates[i].Count / 4
	}
	return max(l.pacer.Delay(rates, time.Now()), time.Until(l.troubles[e.Place.Conversation()].until))
}

// take claims a step, makes its call, and records the result. With no step, the errand is over.
func (l *lane) take(ctx context.Context, e errand, s *step) error {
	key := l.keyOf(e)
	if s == nil {
		delete(l.holds, key)
		return l.store.Update(ctx, func(tx kv.Tx) error { return l.finish(tx, e) })
	}
	if cause := l.deafness(); cause != "" && e.Kind == sendCard {
		return l.giveUp(ctx, e.Request, e.Copy, cause)
	}
	rates := l.driver.Rates(s.call, s.place)
	if wait := l.pacer.Delay(rates, time.Now()); wait > 0 {
		h := l.holds[key]
		h.until = time.Now().Add(wait)
		l.holds[key] = h
		return nil
	}
	if err := l.store.Update(ctx, func(tx kv.Tx) error { return l.claim(tx, e, s) }); err != nil {
		return err
	}
	start := time.Now()
	if l.pacer.Take(rates, start) > 0 {
		return nil // an alert took the turn
	}
	ref, err := s.make(ctx, l.driver)
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return l.recover(ctx, e, s, card.AsError(err), start)
	}
	l.succeeded(e)
	return l.store.Update(context.WithoutCancel(ctx), func(tx kv.Tx) error { return l.record(tx, e, s, ref) })
}

// claim writes before the call is made, so that a replica that has lost the lead sends nothing.
func (l *lane) claim(tx kv.Tx, e errand, s *step) error {
	if same, err := l.unchanged(tx, e); err != nil {
		return err
	} else if !same {
		return errSuperseded
	}
	e.Attempts++
	if err := outbox.Put(tx, l.keyOf(e), e); err != nil || s.begun == nil {
		return err
	}
	return s.begun(tx)
}

func (l *lane) record(tx kv.Tx, e errand, s *step, ref card.Ref) error {
	if !s.more {
		if err := l.finish(tx, e); err != nil {
			return err
		}
	}
	if s.done == nil {
		return nil
	}
	return s.done(tx, ref)
}

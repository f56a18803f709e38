package channels

import (
	"context"
	"errors"
	"maps"
	"time"

	"sayso/approvals/kv"
	"sayso/channels/card"
)

const (
	// outageLimit is how long a service may fail before its queued cards are given up.
	outageLimit = 8 * time.Second
	// sendTimeout ends a send that hangs in time for that.
	sendTimeout = outageLimit

	firstPause   = 500 * time.Millisecond
	cardPause    = 2 * time.Second  // the longest between tries of a card
	longestPause = 30 * time.Second // of anything else that may pass by itself
	ownerPause   = 10 * time.Minute // of what only the owner can put right

	// lookAhead bounds the rows that are read to find one that may go out.
	lookAhead = 1024
)

var errSuperseded = errors.New("the errand has changed since it was read")

// lane makes one chat's calls, one at a time: the most urgent that its rates allow.
type lane struct {
	*chat
	waiting []*reply
	// holds are the errands that must wait, by key. They are forgotten on a restart, and tried at once.
	holds map[string]hold
	// outage is the run of temporary failures that no success has ended.
	outage hold
	// wake is when something that cannot go out now may be able to.
	wake    time.Time
	layouts layoutCache
}

// hold is a pause, and the failures that led to it.
type hold struct {
	until, since time.Time
	failures     int
}

// failed counts a failure of a call that began at start, and doubles the pause.
func (h hold) failed(start time.Time, longest time.Duration) hold {
	if h.failures == 0 {
		h.since = start
	}
	h.until = time.Now().Add(min(firstPause<<min(h.failures, 20), longest))
	h.failures++
	return h
}

func (h hold) lasted() bool { return h.failures > 0 && time.Since(h.since) >= outageLimit }

func newLane(c *chat) *lane { return &lane{chat: c, holds: map[string]hold{}} }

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
			for key, h := range l.holds {
				h.until = time.Time{}
				l.holds[key] = h
			}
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
		paced := l.pacer.Delay(l.driver.Rates(e.call(), e.Place), time.Now())
		if l.mustWait(max(paced, e.NotBefore.Sub(tx.Now()), time.Until(l.holds[key].until))) {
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
	if err != nil && ctx.Err() == nil {
		if l.failed != nil {
			l.failed(l.Name)
		}
		return l.recover(ctx, e, s, card.AsError(err), start)
	} else if err != nil {
		return err
	}
	delete(l.holds, key)
	l.outage = hold{}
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

// recover decides what follows a failed call.
func (l *lane) recover(ctx context.Context, e errand, s *step, failure *card.Error, start time.Time) error {
	key := l.keyOf(e)
	switch {
	case failure.Failure == card.RateLimited:
		l.pacer.Hold(l.driver.Rates(s.call, s.place), time.Now().Add(max(failure.RetryAfter, time.Second)))
		return nil
	case failure.Failure == card.Moved && s.call != card.EditCall && failure.MovedTo != s.place.Chat:
		return l.moved(ctx, s.place.Chat, failure.MovedTo)
	case failure.Failure == card.Moved, failure.Failure == card.Gone && s.gone == nil && e.Kind != sendCard:
		return l.store.Update(ctx, func(tx kv.Tx) error { return l.finish(tx, e) })
	case failure.Failure == card.Gone && s.gone != nil:
		return l.store.Update(ctx, s.gone)
	}
	if l.holds[key].failures == 0 {
		l.log.Warn("a chat message did not go out", "chat", l.Name, "error", failure)
	}
	switch {
	case failure.Failure != card.Temporary && e.Kind == sendCard:
		return l.giveUp(ctx, e.Request, e.Copy, failure.Message)
	case failure.Failure != card.Temporary:
		l.holds[key] = l.holds[key].failed(start, ownerPause)
		return nil
	}
	if start.Sub(l.outage.until) > outageLimit {
		l.outage = hold{}
	}
	l.outage = l.outage.failed(start, cardPause)
	if e.Kind != sendCard {
		l.holds[key] = l.holds[key].failed(start, longestPause)
		return nil
	}
	l.holds[key] = l.holds[key].failed(start, cardPause)
	switch {
	case !l.holds[key].lasted():
		return nil
	case l.outage.lasted():
		return l.giveUpAll(ctx, failure.Message)
	}
	return l.giveUp(ctx, e.Request, e.Copy, failure.Message)
}

// giveUpAll tells the agents behind all queued cards at once, rather than as each card's turn comes.
func (l *lane) giveUpAll(ctx context.Context, cause string) error {
	queued, err := kv.Read(ctx, l.store, func(tx kv.Tx) ([]errand, error) {
		return outbox.Values(tx, kv.Range{Prefix: kv.Key(l.Name, string(sendCard), "")})
	})
	for i := 0; i < len(queued) && err == nil; i++ {
		err = l.giveUp(ctx, queued[i].Request, queued[i].Copy, cause)
	}
	return err
}

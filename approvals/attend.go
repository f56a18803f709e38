package approvals

import (
	"context"
	"time"
)

// Attendance keeps a waiter's request from being withdrawn, at far less cost than a blocked [Gate.Wait].
type Attendance struct {
	// Changed signals that the request may have been settled. Wait then gives the decision.
	Changed <-chan struct{}
	// Left is the time until its deadline.
	Left time.Duration
	// Leave must be called once. finished means that the waiter has had its decision.
	Leave func(finished bool)
}

// Attend counts the caller as waiting for a request. It returns nil if there is nothing to wait for.
func (g *Gate) Attend(ctx context.Context, caller Caller, id string) (*Attendance, error) {
	changed, unwatch := g.store.Watch(requestTopic(id))
	r, now, err := g.owned(ctx, caller, id)
	if err != nil || r.Outcome != Waiting || r.Change != "" {
		unwatch()
		return nil, err
	}
	due, leave := g.waiters.arrive(id, g.opts.Instance, "", time.Now().Add(r.Deadline.Sub(now)))
	a := &Attendance{Changed: changed, Left: time.Until(due), Leave: func(finished bool) {
		unwatch()
		leave(finished)
	}}
	if err := g.hold(ctx, r); err != nil {
		a.Leave(false)
		return nil, err
	}
	return a, nil
}

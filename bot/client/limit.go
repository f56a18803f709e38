package client

import (
	"context"
	"sync"
	"time"
)

// withLimit is context.WithTimeout that sets its timer only once somebody looks at the context.
// A process's first timer starts the runtime's poller, which a hook that is answered at once can do without.
func withLimit(parent context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	parent, cancel := context.WithCancel(parent)
	deadline := time.Now().Add(limit)
	return lazyContext(sync.OnceValue(func() context.Context {
		ctx, release := context.WithDeadline(parent, deadline)
		context.AfterFunc(ctx, release)
		return ctx
	})), cancel
}

type lazyContext func() context.Context

func (c lazyContext) Deadline() (time.Time, bool) { return c().Deadline() }
func (c lazyContext) Done() <-chan struct{}       { return c().Done() }
func (c lazyContext) Err() error                  { return c().Err() }
func (c lazyContext) Value(key any) any           { return c().Value(key) }

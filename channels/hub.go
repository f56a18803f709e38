// Package channels is all that sayso does in a chat, written once for every service: cards, the
// outbox, taps, commands, threads and pairing. A [card.Driver] only draws and listens.
//
// What must outlive a process is in the store. Any replica may queue a message there, and the one
// that runs [Hub.Run] sends it.
package channels

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
)

// Chat is a service that cards go to.
type Chat struct {
	Driver card.Driver
	// Home is the place that the config file names. Without one, pairing decides.
	Home card.Place
}

// Options set up a [Hub].
type Options struct {
	Chats []Chat
	// Store is what Run writes to. Among replicas, its updates must fail once this one has lost the
	// lead. The default is the gate's store.
	Store kv.Store
	// Alive reports whether another gate instance still runs. Nil suits a lone daemon.
	Alive func(instance string) bool
	// OnFailure, if not nil, hears of each call from the outbox that a chat fails.
	OnFailure func(chat string)
	Log       *slog.Logger
}

// Hub shows the gate's requests in the chats and brings back the answers.
type Hub struct {
	gate     *approvals.Gate
	store    kv.Store
	alive    func(instance string) bool
	failed   func(chat string)
	log      *slog.Logger
	chats    []*chat
	commands []Command
	alerts   rate.Sometimes
	running  atomic.Bool
}

// chat is the hub's dealings with one service.
type chat struct {
	*Hub
	card.Traits
	driver card.Driver
	pacer  card.Pacer
	home   atomic.Pointer[card.Place]
	// known is where cards went when the store was last read, for an alert to go without it.
	known   atomic.Pointer[[]card.Place]
	replies chan *reply
	// strangers keeps replies to those who are no approvers from using up the chat's rate.
	strangers *rate.Limiter
	// deafSince is when the driver stopped hearing taps; nil while it hears them.
	deafSince   atomic.Pointer[time.Time]
	reconnected chan struct{}
}

// New returns a hub that observes the gate. Call it before the gate is in use.
func New(gate *approvals.Gate, opts Options) *Hub {
	h := &Hub{
		gate:   gate,
		store:  cmp.Or(opts.Store, gate.Store()),
		alive:  opts.Alive,
		failed: opts.OnFailure,
		log:    cmp.Or(opts.Log, slog.New(slog.DiscardHandler)),
		alerts: rate.Sometimes{Interval: alertInterval},
	}
	for _, given := range opts.Chats {
		c := &chat{
			Hub: h, Traits: given.Driver.Traits(), driver: given.Driver,
			replies:     make(chan *reply, maxReplies),
			strangers:   rate.NewLimiter(rate.Every(30*time.Second), 5),
			reconnected: make(chan struct{}, 1),
		}
		c.home.Store(&given.Home)
		h.chats = append(h.chats, c)
	}
	h.commands = h.builtinCommands()
	gate.Observe(observer{h})
	gate.Handle(changePairing, h.applyPairing)
	return h
}

// SetHome changes the place that the config file names for a chat. The zero place leaves it to pairing.
func (h *Hub) SetHome(name string, home card.Place) {
	if c := h.chatNamed(name); c != nil {
		c.home.Store(&home)
	}
}

// Run listens to the chats and empties the outbox until ctx ends. It can then be started again.
func (h *Hub) Run(ctx context.Context) error {
	// A terminal keeps nothing from before a restart.
	if c := h.chatNamed(approvals.Terminal); c != nil {
		if err := c.resend(ctx, c.Name, c.Name); err != nil {
			h.log.Warn("cannot show the waiting cards again", "error", err)
		}
	}
	h.running.Store(true)
	defer h.running.Store(false)
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range h.chats {
		c.deafSince.Store(new(time.Now()))
		changed := make(chan struct{}, 1)
		listener := card.Listener{Handle: c.handle, Cursor: cursor{c}, Menu: h.menu(), StatusChanged: func() { signal(changed) }}
		group.Go(func() error { return c.driver.Listen(ctx, listener) })
		group.Go(func() error { c.followStatus(ctx, changed); return nil })
		group.Go(func() error { newLane(c).run(ctx); return nil })
	}
	group.Go(func() error { h.keepTidy(ctx); return nil })
	return group.Wait()
}

func (h *Hub) chatNamed(name string) *chat {
	for _, c := range h.chats {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// eachChat stops at the first error.
func (h *Hub) eachChat(visit func(*chat) error) error {
	for _, c := range h.chats {
		if err := visit(c); err != nil {
			return err
		}
	}
	return nil
}

func (c *chat) isTerminal() bool { return c.Name == approvals.Terminal }

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

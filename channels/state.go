package channels

import (
	"context"
	"time"

	"sayso/approvals/kv"
	"sayso/channels/card"
)

// deafLimit is how long a chat may go unheard and still be sent cards. A dropped connection is
// usually back long before a card's deadline.
const deafLimit = time.Minute

// State is how a chat is doing.
type State struct {
	Name string
	card.Status
	// Paired is true once the chat has an approver, and so somewhere to send cards.
	Paired bool
}

// statusRow is the leader's word on a connection, for the other replicas.
type statusRow struct {
	Instance string      `json:"instance"`
	Status   card.Status `json:"status"`
}

const (
	statuses kv.Table[statusRow] = "chat-status"
	cursors  kv.Table[[]byte]    = "chat-cursors"
)

// States tells how each chat is doing, on any replica.
func (h *Hub) States(ctx context.Context) ([]State, error) {
	return kv.Read(ctx, h.store, func(tx kv.Tx) (states []State, err error) {
		err = h.eachChat(func(c *chat) error {
			status, err := c.statusIn(tx)
			if err != nil {
				return err
			}
			places, err := c.usualPlaces(tx)
			states = append(states, State{Name: c.Name, Status: status, Paired: len(places) > 0})
			return err
		})
		return states, err
	})
}

func (c *chat) statusIn(tx kv.Tx) (card.Status, error) {
	if c.running.Load() {
		return c.driver.Status(), nil
	}
	row, found, err := statuses.Get(tx, c.Name)
	if !found || row.Instance == c.gate.Instance() || c.alive == nil || !c.alive(row.Instance) {
		return card.Status{}, err
	}
	return row.Status, nil
}

func (c *chat) followStatus(ctx context.Context, changed <-chan struct{}) {
	for {
		status := c.driver.Status()
		if !status.Connected {
			c.deafSince.CompareAndSwap(nil, new(time.Now()))
		} else if c.deafSince.Swap(nil) != nil {
			signal(c.reconnected)
		}
		var again <-chan time.Time
		err := c.store.Update(ctx, func(tx kv.Tx) error {
			return statuses.Put(tx, c.Name, statusRow{c.gate.Instance(), status})
		})
		if err != nil {
			again = time.After(longestPause)
		}
		select {
		case <-changed:
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

// deafness says why a tap on a card sent now would not be heard, if that is so.
func (c *chat) deafness() string {
	status, since := c.driver.Status(), c.deafSince.Load()
	if status.Fatal || !status.Connected && since != nil && time.Since(*since) > deafLimit {
		return status.Problem
	}
	return ""
}

// cursor keeps a driver's place in the store.
type cursor struct{ *chat }

func (c cursor) Load() ([]byte, error) {
	return kv.Read(context.Background(), c.store, func(tx kv.Tx) ([]byte, error) {
		value, _, err := cursors.Get(tx, c.Name)
		return value, err
	})
}

func (c cursor) Save(value []byte) error {
	return c.store.Update(context.Background(), func(tx kv.Tx) error { return cursors.Put(tx, c.Name, value) })
}

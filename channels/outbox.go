package channels

import (
	"strconv"
	"time"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
)

// errandKind is something to send or edit. Its value is part of a row's key, and sorts the most urgent first.
type errandKind string

const (
	redrawForTap errandKind = "1-tapped" // someone is looking at the card, and waits for its next buttons
	sendCard     errandKind = "2-card"
	redrawCard   errandKind = "3-redraw"
	sendReminder errandKind = "4-reminder"
	sendDenial   errandKind = "5-denial" // the card of a request that the reviewer has denied
	sendNotice   errandKind = "6-notice"
	redrawParent errandKind = "7-parent"
	// A digest is one notice for many events.
	backlogDigest errandKind = "3-backlog"
	blocksDigest  errandKind = "3-blocks"
)

// noticeLife is how long anything but a card's redraw is worth sending.
const noticeLife = 24 * time.Hour

// errand is a row of the outbox. It names what to draw, which is read when its turn comes.
type errand struct {
	Kind  errandKind `json:"kind"`
	Place card.Place `json:"place"`
	// Serial changes whenever the row is queued again, so that a send of an older state does not end it.
	Serial    uint64    `json:"serial"`
	Queued    time.Time `json:"queued"`
	NotBefore time.Time `json:"not_before,omitzero"`
	Attempts  int       `json:"attempts,omitempty"`

	Request string `json:"request,omitempty"`
	Copy    int    `json:"copy,omitempty"`
	Ref     int    `json:"ref,omitempty"`
	Thread  string `json:"thread,omitempty"`
	// Message is a notice.
	Message card.Message `json:"message,omitzero"`
	// Count is how many events a digest stands for, and Latest the last of them.
	Count  int              `json:"count,omitempty"`
	Latest *approvals.Entry `json:"latest,omitempty"`
}

const (
	outbox      kv.Table[errand] = "chat-outbox"
	serials     kv.Table[uint64] = "chat-serials"
	topicOutbox                  = "chat-outbox"
)

// keyOf is the same for errands that do the same job, so that queueing one twice sends it once.
func (c *chat) keyOf(e errand) string {
	switch e.Kind {
	case sendNotice:
		return kv.Key(c.Name, string(e.Kind), kv.Number(e.Serial))
	case redrawParent:
		return kv.Key(c.Name, string(e.Kind), e.Thread)
	case backlogDigest, blocksDigest:
		return kv.Key(c.Name, string(e.Kind), e.Place.Conversation(), e.Place.Thread)
	}
	return kv.Key(c.Name, string(e.Kind), e.Request, strconv.Itoa(e.Copy), strconv.Itoa(e.Ref))
}

func (c *chat) queue(tx kv.Tx, e errand) error {
	last, _, err := serials.Get(tx, c.Name)
	if err != nil {
		return err
	}
	e.Serial, e.Queued = last+1, tx.Now()
	if err := serials.Put(tx, c.Name, e.Serial); err != nil {
		return err
	}
	tx.Notify(topicOutbox)
	return outbox.Put(tx, c.keyOf(e), e)
}

// unchanged reports whether the row is still the one that was read.
func (c *chat) unchanged(tx kv.Tx, e errand) (bool, error) {
	stored, found, err := outbox.Get(tx, c.keyOf(e))
	return found && stored.Serial == e.Serial, err
}

// finish ends an errand, unless it has been queued again meanwhile.
func (c *chat) finish(tx kv.Tx, e errand) error {
	if same, err := c.unchanged(tx, e); !same {
		return err
	}
	return outbox.Delete(tx, c.keyOf(e))
}

// call is what the errand's next step most likely is, which says whether a rate holds it back.
func (e errand) call() card.Call {
	switch e.Kind {
	case redrawForTap, redrawCard, redrawParent:
		return card.EditCall
	}
	return card.SendCall
}

func (e errand) stale(now time.Time) bool {
	return e.call() != card.EditCall && now.Sub(e.Queued) > noticeLife
}

package channels

import (
	"sayso/approvals"
	"sayso/approvals/kv"
)

// observer turns what happens at the gate into outbox rows, in the gate's own transactions.
type observer struct{ *Hub }

func (o observer) Reach(tx kv.Tx, r approvals.Request) (deliveries []approvals.Delivery, err error) {
	if name := r.Route.Service(); name != "" && o.chatNamed(name) == nil {
		return []approvals.Delivery{{Channel: name, Failure: "its route needs this chat, which has no token; run `sayso setup`"}}, nil
	}
	err = o.eachChat(func(c *chat) error {
		if !c.serves(r.Route) {
			return nil
		}
		places, err := c.placesFor(tx, r.Route)
		delivery := approvals.Delivery{Channel: c.Name}
		switch {
		case len(places) > 0:
		case len(r.Route.Approvers) > 0:
			delivery.Failure = "its route names only user groups; give the route a channel"
		default:
			delivery.Failure = "nobody is an approver there yet; run `sayso pair`"
		}
		deliveries = append(deliveries, delivery)
		return err
	})
	return deliveries, err
}

func (o observer) RequestChanged(tx kv.Tx, r approvals.Request, step approvals.Step) error {
	return o.eachChat(func(c *chat) error {
		if step == approvals.StepOpened {
			return c.open(tx, r)
		}
		return c.eachCopy(tx, r.ID, func(cp cardCopy) error {
			switch step {
			case approvals.StepReminder:
				return c.queue(tx, errand{Kind: sendReminder, Request: r.ID, Copy: cp.Index, Place: cp.Place})
			case approvals.StepSettled:
				return c.settled(tx, r, cp)
			}
			return c.queueRedraw(tx, cp, redrawCard)
		})
	})
}

// open queues a copy of the card for each of its places.
func (c *chat) open(tx kv.Tx, r approvals.Request) error {
	if !c.serves(r.Route) {
		return nil
	}
	places, err := c.placesFor(tx, r.Route)
	if err != nil {
		return err
	}
	for i, place := range places {
		cp := cardCopy{Request: r.ID, Index: i, Place: place, Thread: c.threadKey(r, place)}
		if err := c.saveNewCopy(tx, cp); err != nil {
			return err
		}
		if err := c.tally(tx, cp, r, approvals.StepOpened); err != nil {
			return err
		}
		if err := c.queue(tx, cp.errand(r)); err != nil {
			return err
		}
	}
	return c.rememberLanguage(tx, r)
}

// settled takes back a card that has not gone out, and redraws one that has.
func (c *chat) settled(tx kv.Tx, r approvals.Request, cp cardCopy) error {
	if err := outbox.Delete(tx, c.keyOf(errand{Kind: sendCard, Request: r.ID, Copy: cp.Index})); err != nil {
		return err
	}
	if err := c.tally(tx, cp, r, approvals.StepSettled); err != nil {
		return err
	}
	if r.Outcome == approvals.Undeliverable && len(cp.Refs) == 0 {
		if err := c.countInto(tx, backlogDigest, cp.Place, approvals.Entry{}); err != nil {
			return err
		}
	}
	return c.queueRedraw(tx, cp, redrawCard)
}

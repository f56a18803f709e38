package channels

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
)

// cardCopy is a request's card in one place.
type cardCopy struct {
	Request string     `json:"request"`
	Index   int        `json:"index"`
	Place   card.Place `json:"place"`
	// Thread is the key of its session's thread, if it joins one.
	Thread string `json:"thread,omitempty"`
	// Parts counts the messages or files that have gone out ahead of the card.
	Parts int `json:"parts,omitempty"`
	// Refs are the card's messages: more than one if a send that seemed to fail took effect.
	Refs []card.Ref `json:"refs,omitempty"`
	// Unsure counts the sends that were begun but are not known to have ended.
	Unsure   int      `json:"unsure,omitempty"`
	Failed   bool     `json:"failed,omitempty"`
	Progress Progress `json:"progress,omitzero"`
}

const (
	// copies is keyed by request/chat/index.
	copies kv.Table[cardCopy] = "chat-cards"
	// cardMessages maps chat/conversation/message to the request whose card it is.
	cardMessages kv.Table[string] = "chat-card-messages"
)

var errWrongCard = errors.New("that button is not on this request's card")

func (cp cardCopy) errand(r approvals.Request) errand {
	e := errand{Kind: sendCard, Request: cp.Request, Copy: cp.Index, Place: cp.Place}
	if r.Outcome != approvals.Waiting {
		e.Kind = sendDenial
	}
	return e
}

func (c *chat) copyKey(request string, index int) string {
	return kv.Key(request, c.Name, strconv.Itoa(index))
}

func (c *chat) messageKey(ref card.Ref) string { return kv.Key(c.Name, ref.Chat, ref.ID) }

func (c *chat) saveCopy(tx kv.Tx, cp cardCopy) error {
	return copies.Put(tx, c.copyKey(cp.Request, cp.Index), cp)
}

func (c *chat) saveNewCopy(tx kv.Tx, cp cardCopy) error {
	return putFor(tx, copies, c.copyKey(cp.Request, cp.Index), cp, approvals.RequestLife)
}

// editCopy changes a copy as it is now stored, if it still is.
func (c *chat) editCopy(tx kv.Tx, request string, index int, edit func(*cardCopy) error) error {
	cp, found, err := copies.Get(tx, c.copyKey(request, index))
	if !found {
		return err
	}
	if err := edit(&cp); err != nil {
		return err
	}
	return c.saveCopy(tx, cp)
}

func (c *chat) copiesOf(tx kv.Tx, request string) ([]cardCopy, error) {
	return copies.Values(tx, kv.Range{Prefix: kv.Key(request, c.Name, "")})
}

// eachCopy visits a request's copies in this chat. visit may write.
func (c *chat) eachCopy(tx kv.Tx, request string, visit func(cardCopy) error) error {
	list, err := c.copiesOf(tx, request)
	for i := 0; i < len(list) && err == nil; i++ {
		err = visit(list[i])
	}
	return err
}

// shown records that the whole card is there as this message.
func (c *chat) shown(tx kv.Tx, cp *cardCopy, ref card.Ref) error {
	if !slices.ContainsFunc(cp.Refs, ref.Is) {
		cp.Refs = append(cp.Refs, ref)
	}
	if err := putFor(tx, cardMessages, c.messageKey(ref), cp.Request, approvals.RequestLife); err != nil {
		return err
	}
	return c.gate.DeliverIn(tx, cp.Request, approvals.Delivery{Channel: c.Name, Done: true})
}

// copyTapped finds the copy that a tap was on. A tap can come before its card's send is recorded, or
// from a card whose send seemed to fail, so a message that is no other card may be taken as this one.
func (c *chat) copyTapped(tx kv.Tx, request string, tap card.Event) (cardCopy, error) {
	list, err := c.copiesOf(tx, request)
	if err != nil {
		return cardCopy{}, err
	}
	for _, cp := range list {
		if slices.ContainsFunc(cp.Refs, tap.Message.Is) {
			return cp, nil
		}
	}
	_, taken, err := cardMessages.Get(tx, c.messageKey(tap.Message))
	if err != nil {
		return cardCopy{}, err
	}
	i := slices.IndexFunc(list, func(cp cardCopy) bool {
		return cp.Unsure > 0 && (cp.Place.Chat == tap.Message.Chat || tap.Direct && cp.Place.User == tap.From.ID)
	})
	if taken || i < 0 || tap.Message.ID == "" || tap.Message.Private != "" {
		return cardCopy{}, errWrongCard
	}
	cp := list[i]
	if err := c.shown(tx, &cp, tap.Message); err != nil {
		return cp, err
	}
	return cp, c.saveCopy(tx, cp)
}

// queueRedraw has each message of the copy drawn afresh, and the one that may be on its way.
func (c *chat) queueRedraw(tx kv.Tx, cp cardCopy, kind errandKind) error {
	for i := range len(cp.Refs) + 1 {
		e := errand{Kind: kind, Request: cp.Request, Copy: cp.Index, Ref: i, Place: cp.Place}
		if i < len(cp.Refs) {
			e.Place = cp.Refs[i].Under()
		} else if len(cp.Refs) > 0 && cp.Unsure == 0 {
			break
		}
		if err := c.queue(tx, e); err != nil {
			return err
		}
	}
	return nil
}

// giveUp stops trying to show a copy. If it was this chat's last, the gate is told why.
func (c *chat) giveUp(ctx context.Context, request string, index int, cause string) error {
	var left []cardCopy
	err := c.store.Update(ctx, func(tx kv.Tx) (err error) {
		if err := outbox.Delete(tx, c.keyOf(errand{Kind: sendCard, Request: request, Copy: index})); err != nil {
			return err
		}
		if err := c.editCopy(tx, request, index, func(cp *cardCopy) error { cp.Failed = true; return nil }); err != nil {
			return err
		}
		left, err = c.copiesOf(tx, request)
		return err
	})
	if err != nil || slices.ContainsFunc(left, func(cp cardCopy) bool { return !cp.Failed }) {
		return err
	}
	return c.gate.Deliver(ctx, request, approvals.Delivery{Channel: c.Name, Failure: strings.TrimPrefix(cause, c.Name+": ")})
}

// waitingIn lists the copies in one conversation whose requests still wait.
func (c *chat) waitingIn(ctx context.Context, conversation string) ([]cardCopy, error) {
	pending, err := c.gate.Pending(ctx, approvals.Page{})
	if err != nil {
		return nil, err
	}
	return kv.Read(ctx, c.store, func(tx kv.Tx) (found []cardCopy, err error) {
		for i := 0; i < len(pending) && err == nil; i++ {
			err = c.eachCopy(tx, pending[i].ID, func(cp cardCopy) error {
				if cp.Place.Conversation() == conversation {
					found = append(found, cp)
				}
				return nil
			})
		}
		return found, err
	})
}

// moved follows a group to its new id. The cards that wait in the old one can no longer be tapped,
// so they are sent again.
func (c *chat) moved(ctx context.Context, from, to string) error {
	err := c.store.Update(ctx, func(tx kv.Tx) error { return moves.Put(tx, kv.Key(c.Name, from), to) })
	if err != nil {
		return err
	}
	return c.resend(ctx, from, to)
}

// resend starts afresh, in another conversation or the same, the cards that wait in one.
func (c *chat) resend(ctx context.Context, from, to string) error {
	stranded, err := c.waitingIn(ctx, from)
	if err != nil || len(stranded) == 0 {
		return err
	}
	return c.store.Update(ctx, func(tx kv.Tx) error {
		for _, old := range stranded {
			cp := cardCopy{Request: old.Request, Index: old.Index, Place: card.Place{Chat: to}}
			if err := c.saveCopy(tx, cp); err != nil {
				return err
			}
			if err := c.queue(tx, errand{Kind: sendCard, Request: cp.Request, Copy: cp.Index, Place: cp.Place}); err != nil {
				return err
			}
		}
		return nil
	})
}

// removed gives up the cards that wait where the bot can no longer hear a tap.
func (c *chat) removed(ctx context.Context, conversation string) error {
	stranded, err := c.waitingIn(ctx, conversation)
	for i := 0; i < len(stranded) && err == nil; i++ {
		err = c.giveUp(ctx, stranded[i].Request, stranded[i].Index, "the bot was removed from the chat or blocked; add it back, or run `sayso pair`")
	}
	return err
}

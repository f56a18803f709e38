package channels

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/approvals/mask"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

// seenEvents is keyed by chat/event. Its rows outlast the day for which Telegram keeps an event.
const (
	seenEvents kv.Table[bool] = "chat-events"
	seenLife                  = 48 * time.Hour
)

// visit is one event being handled.
type visit struct {
	*chat
	Voice
	ev card.Event
}

// handle acts on an event once. It is marked as seen only afterwards, so that a crash loses no Stop.
// It fails, and so has the event delivered again, only while the store does: an event that fails by
// itself must not hold up those behind it.
func (c *chat) handle(ctx context.Context, ev card.Event) error {
	v := &visit{chat: c, ev: ev}
	seen, err := kv.Read(ctx, c.store, v.begin)
	if seen {
		return nil
	}
	if err == nil {
		err = v.dispatch(ctx)
	}
	if phrase := objection(err); phrase != "" {
		v.object(ctx, err, phrase)
		err = nil
	}
	// If only this fails, a repeat finds its request settled, or repeats a command that did no harm.
	errMark := c.store.Update(ctx, func(tx kv.Tx) error { return putFor(tx, seenEvents, v.key(), true, seenLife) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	c.log.Error("cannot act on a tap or command", "chat", c.Name, "error", err)
	if errMark == nil {
		v.explain(ctx, err)
		return nil
	}
	if c.strangers.Allow() {
		c.tell(ctx, ev, v.Say("sayso could not save that, so it has no effect unless the fault passes soon. Run sayso status on its machine."))
	}
	return err
}

func (v *visit) key() string { return kv.Key(v.Name, digest(v.ev.ID)) }

func (v *visit) begin(tx kv.Tx) (seen bool, err error) {
	if v.Voice, err = v.voiceIn(tx); err == nil && v.ev.ID != "" {
		seen, _, err = seenEvents.Get(tx, v.key())
	}
	return seen, err
}

// explain gives an unforeseen error's own words only to an approver.
func (v *visit) explain(ctx context.Context, err error) {
	cause := v.Words("see sayso's log")
	if v.requireApprover(ctx, approvals.Person{Channel: v.Name, ID: v.ev.From.ID}) == nil {
		cause = mask.Text(err.Error())
	}
	if v.ev.Kind != card.Migrated && v.ev.Kind != card.Removed {
		v.tell(ctx, v.ev, v.Say("That did not work: {1}", card.Literal(cause)))
	}
}

func (v *visit) dispatch(ctx context.Context) error {
	switch v.ev.Kind {
	case card.Migrated:
		return v.moved(ctx, v.ev.Place.Chat, v.ev.MovedTo)
	case card.Removed:
		return v.removed(ctx, v.ev.Place.Chat)
	}
	if v.ev.From.Outsider {
		return errOutsider
	}
	if text, ok := strings.CutPrefix(v.ev.Data, commandMark); ok && v.ev.Kind == card.Tapped {
		name, args := card.SplitCommand(text)
		return v.command(ctx, name, args)
	}
	switch {
	case v.ev.Kind != card.Commanded:
		return v.tap(ctx)
	case v.ev.Command == "pair" && !v.isTerminal():
		return v.pair(ctx)
	}
	return v.command(ctx, v.ev.Command, v.ev.Args)
}

// sender is who caused the event, with those of the route's user groups that they are in.
func (v *visit) sender(ctx context.Context, route approvals.Route) (approvals.Person, error) {
	p := approvals.Person{Channel: v.Name, ID: v.ev.From.ID, Name: card.Shorten(v.ev.From.Name, 64)}
	if !v.serves(route) || slices.Contains(route.Approvers, approvals.ChatID(p.ID)) {
		return p, nil
	}
	var failure error
	for _, id := range route.Approvers {
		if !id.IsGroup() {
			continue
		}
		members, err := v.driver.Members(ctx, string(id))
		if slices.Contains(members, p.ID) {
			p.Groups = append(p.Groups, string(id))
			return p, nil
		}
		if err != nil {
			v.log.Warn("cannot list a user group", "chat", v.Name, "error", err)
			failure = errNoMembers
		}
	}
	return p, failure
}

var (
	errOutsider  = errors.New("an outsider can be no approver")
	errLate      = errors.New("it arrived too late to let agents do more")
	errNoMembers = errors.New("cannot list a user group")
)

// objection words an error that is an answer to the person. It is empty for a fault.
func objection(err error) catalog.Phrase {
	is := func(target error) bool { return errors.Is(err, target) }
	switch {
	case is(approvals.ErrNotApprover):
		return "You are not an approver for this, so nothing was changed. Your id is {1}."
	case is(errOutsider):
		return "Only approvers can do this, under their own name. Anonymous admins, bots and other organisations cannot."
	case is(errLate):
		return "That command arrived late, so it was ignored: it would let agents do more, and things may have changed since. Send it again if you still mean it."
	case is(errNoMembers):
		return "sayso could not check who is in this request's user group. Try again; its log has the cause."
	case is(approvals.ErrUnknownRequest):
		return "sayso does not know this request; it may be over a week old. Nothing was changed."
	case is(errWrongCard):
		return "That button does not belong to this card, so nothing was changed."
	case is(approvals.ErrNotOffered):
		return "This request does not take that answer."
	case is(approvals.ErrAlreadyVoted):
		return "You have already said yes. It needs someone else too."
	case is(approvals.ErrOwnRequest):
		return "You asked for this, so others must approve it."
	case is(approvals.ErrTooLong):
		return "That is over 500 characters, so it was not sent. The request still waits: press the button again."
	case is(approvals.ErrDisagrees):
		return "Someone has answered otherwise. This needs the same answer from each of you, or a refusal."
	case is(approvals.ErrIncomplete):
		return "Pick or write an answer first."
	case is(approvals.ErrUnknownGrant):
		return "That grant has already ended."
	}
	return ""
}

func (v *visit) object(ctx context.Context, err error, phrase catalog.Phrase) {
	stranger := errors.Is(err, approvals.ErrNotApprover) || errors.Is(err, errOutsider)
	m := v.Say(phrase, card.Literal(v.ev.From.ID))
	if errors.Is(err, approvals.ErrNotApprover) && v.ev.Kind == card.Commanded {
		m.Blocks = append(m.Blocks, v.Line("The owner can add you with sayso pair."))
	}
	if !stranger || v.ev.Kind == card.Tapped || v.strangers.Allow() {
		v.tell(ctx, v.ev, m)
	}
}

package channels

import (
	"context"
	"errors"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
)

// step is one call that an errand needs. Its functions are optional, and each runs in an update.
type step struct {
	call    card.Call
	place   card.Place
	message card.Message
	file    card.File // to attach
	ref     card.Ref  // to edit
	// more is set if the errand goes on after this step.
	more bool

	begun func(kv.Tx) error
	done  func(kv.Tx, card.Ref) error
	// gone forgets a thread or topic that was deleted, so that the next try goes around it.
	gone func(kv.Tx) error
}

func sending(to card.Place, m card.Message) *step {
	return &step{call: card.SendCall, place: to, message: m}
}

func editing(ref card.Ref, m card.Message) *step {
	return &step{call: card.EditCall, place: ref.Under(), ref: ref, message: m}
}

func (s *step) make(ctx context.Context, driver card.Driver) (card.Ref, error) {
	if s.call == card.AttachCall {
		return card.Ref{}, driver.Attach(ctx, s.place, s.file)
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if s.call == card.EditCall {
		return s.ref, driver.Edit(ctx, s.ref, s.message)
	}
	return driver.Send(ctx, s.place, s.message)
}

// plan works out an errand's next step from the state as it is now. There may be none left.
func (l *lane) plan(tx kv.Tx, e errand) (*step, error) {
	switch {
	case e.stale(tx.Now()):
		return nil, nil
	case e.Kind == sendNotice:
		return l.planNotice(tx, e, e.Message)
	case e.Kind == backlogDigest, e.Kind == blocksDigest:
		return l.planDigest(tx, e)
	case e.Kind == redrawParent:
		return l.planParentRedraw(tx, e)
	}
	cp, found, err := copies.Get(tx, l.copyKey(e.Request, e.Copy))
	if !found {
		return nil, err
	}
	r, err := approvals.RequestIn(tx, e.Request)
	switch {
	case errors.Is(err, approvals.ErrUnknownRequest):
		return nil, nil
	case err != nil:
		return nil, err
	case e.Kind == sendReminder:
		return l.planReminder(tx, r, cp)
	case e.call() == card.EditCall && e.Ref < len(cp.Refs):
		drawn, err := l.draw(tx, r, cp)
		return editing(cp.Refs[e.Ref], drawn.card), err
	case e.call() == card.EditCall, len(cp.Refs) > 0, e.Kind == sendCard && r.Outcome != approvals.Waiting:
		return nil, nil
	}
	return l.planCard(tx, r, cp)
}

// planCard sends the thread's parent, then all that does not fit on the card, and only then the buttons.
func (l *lane) planCard(tx kv.Tx, r approvals.Request, cp cardCopy) (*step, error) {
	t, err := threadIn(tx, cp.Thread)
	if err != nil {
		return nil, err
	}
	edit := func(tx kv.Tx, change func(*cardCopy) error) error {
		return l.editCopy(tx, cp.Request, cp.Index, change)
	}
	place := cp.Place
	if t.Parent.ID != "" {
		place = t.Parent.Under()
	} else if l.Threads && cp.Thread != "" {
		return l.planParent(cp, t), nil
	}
	drawn, err := l.draw(tx, r, cp)
	if err != nil {
		return nil, err
	}
	s := sending(place, drawn.card)
	if cp.Parts < len(drawn.parts) {
		s.message, s.more = drawn.parts[cp.Parts], true
	} else if cp.Parts == 0 && drawn.file.Text != "" {
		s.call, s.file, s.more = card.AttachCall, drawn.file, true
	}
	if s.more {
		s.done = func(tx kv.Tx, _ card.Ref) error {
			return edit(tx, func(now *cardCopy) error {
				if now.Place == cp.Place {
					now.Parts++
				}
				return nil
			})
		}
	} else {
		s.begun = func(tx kv.Tx) error { return edit(tx, func(cp *cardCopy) error { cp.Unsure++; return nil }) }
		s.done = func(tx kv.Tx, ref card.Ref) error {
			return edit(tx, func(now *cardCopy) error { return l.cardSent(tx, now, cp.Place, ref) })
		}
	}
	if place.Thread != "" || place.ReplyTo != "" {
		s.gone = func(tx kv.Tx) error {
			return edit(tx, func(cp *cardCopy) error { return leaveThread(tx, cp) })
		}
	}
	return s, nil
}

func (c *chat) cardSent(tx kv.Tx, cp *cardCopy, to card.Place, ref card.Ref) error {
	if cp.Place != to {
		return nil // the group moved meanwhile, and the card is queued again
	}
	cp.Unsure--
	if err := c.anchor(tx, *cp, ref); err != nil {
		return err
	}
	return c.shown(tx, cp, ref)
}

func (l *lane) planReminder(tx kv.Tx, r approvals.Request, cp cardCopy) (*step, error) {
	if r.Outcome != approvals.Waiting || len(cp.Refs) == 0 {
		return nil, nil
	}
	mentions, err := l.mentions(tx, r, cp.Place)
	v := l.voiceFor(r.Lang)
	m := v.Say("⏳ One minute is left to answer {1}: {2}", card.Literal(r.Agent), preview(r.Text))
	if len(mentions) > 0 {
		m.Blocks = append(m.Blocks, card.Line(joined(mentions, " ")...))
	}
	return sending(cp.Refs[0].Under(), l.fit(m)), err
}

func (l *lane) planNotice(tx kv.Tx, e errand, m card.Message) (*step, error) {
	place, err := l.current(tx, e.Place)
	return sending(place, l.fit(m)), err
}

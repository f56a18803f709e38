package channels

import (
	"cmp"
	"context"
	"errors"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
)

// tap handles a button on a card, or the words that it asked for.
func (v *visit) tap(ctx context.Context) error {
	t, ok := ParseTap(v.ev.Data)
	if !ok || v.ev.Kind == card.Answered && !t.NeedsText() {
		return errWrongCard
	}
	r, err := v.gate.Request(ctx, t.Request)
	if err != nil {
		return err
	}
	v.Voice = v.voiceFor(r.Lang)
	reply := approvals.Reply{Request: r.ID, Answer: t.Answer(), Reason: v.ev.Text}
	if reply.By, err = v.sender(ctx, r.Route); err != nil {
		return err
	}
	r, refusal := v.gate.Check(ctx, reply)
	switch {
	case t.Verb == verbStop:
		return v.stopFromThread(ctx, r, reply.By, refusal)
	case errors.Is(refusal, approvals.ErrNotApprover):
		return refusal
	}
	if reply.Answer == approvals.Retry && refusal == nil { // the one yes that no deadline bounds
		if late, err := kv.Read(ctx, v.store, v.late); late || err != nil {
			return cmp.Or(err, errLate)
		}
	}
	complete, err := v.advance(ctx, r, t, &reply, refusal)
	if err == nil && complete {
		r, err = v.answer(ctx, reply)
	}
	if errors.Is(err, approvals.ErrSettled) {
		v.tell(ctx, v.ev, card.New(card.Line(append(v.Spans("Too late, so nothing was changed. "), v.outcome(r).Spans...)...)))
		return nil
	}
	return err
}

// advance takes a tap as far as the card's own state goes, and reports whether the gate is next.
// refusal is the gate's objection, if it has one.
func (v *visit) advance(ctx context.Context, r approvals.Request, t Tap, reply *approvals.Reply, refusal error) (complete bool, err error) {
	asking := v.ev.Kind == card.Tapped && t.NeedsText()
	err = v.store.Update(ctx, func(tx kv.Tx) error {
		cp, err := v.copyFor(tx, r.ID)
		switch {
		case err != nil:
			return err
		case refusal != nil:
			// The card may be out of date, which would be why it was tapped.
			return v.queueRedraw(tx, cp, redrawCard)
		case asking:
			return nil
		}
		complete, err = v.progress(tx, r, cp, t, reply)
		return err
	})
	if err != nil {
		return false, err
	}
	if asking && refusal == nil {
		v.prompt(ctx, v.ev, v.Prompt(r, t))
	}
	return complete, refusal
}

// progress stores an answer that is still incomplete, or puts a complete one in the reply.
func (v *visit) progress(tx kv.Tx, r approvals.Request, cp cardCopy, t Tap, reply *approvals.Reply) (complete bool, err error) {
	var subject approvals.Subject
	if r.Offered(approvals.Choose) {
		if subject, err = approvals.SubjectIn(tx, r.ID); err != nil {
			return false, err
		}
	}
	if complete, err = cp.Progress.Take(t, v.ev.Text, subject.Action.Questions); err != nil {
		return false, err
	}
	reply.Choices = cp.Progress.Choices
	switch {
	case complete && r.Route.Quorum < 2:
		return true, nil
	case complete:
		cp.Progress = Progress{} // the next person answers from the first question
	}
	if err := v.saveCopy(tx, cp); err != nil {
		return false, err
	}
	return complete, v.queueRedraw(tx, cp, redrawForTap)
}

// copyFor finds the copy that the event is about. Words carry no message, only where they were written.
func (v *visit) copyFor(tx kv.Tx, request string) (cardCopy, error) {
	if v.ev.Kind == card.Tapped {
		return v.copyTapped(tx, request, v.ev)
	}
	list, err := v.copiesOf(tx, request)
	if err != nil || len(list) == 0 {
		return cardCopy{}, errors.Join(err, errWrongCard)
	}
	for _, cp := range list {
		if cp.Place.User == v.ev.From.ID {
			return cp, nil
		}
	}
	return list[0], nil
}

// answer tells the person what was stored, never what they pressed.
func (v *visit) answer(ctx context.Context, reply approvals.Reply) (approvals.Request, error) {
	r, err := v.gate.Answer(ctx, reply)
	switch {
	case err != nil:
	case reply.Answer == approvals.Retry:
		v.acknowledge(ctx, v.ev, v.Line("One retry is allowed. The agent must try again."))
	case r.Outcome == approvals.Waiting:
		v.acknowledge(ctx, v.ev, v.Line("Your yes is counted. It needs more."))
	default:
		v.acknowledge(ctx, v.ev, v.outcome(r))
	}
	return r, err
}

// stopFromThread stops a session for an approver, or for anyone who may refuse its request.
func (v *visit) stopFromThread(ctx context.Context, r approvals.Request, by approvals.Person, refusal error) error {
	if errors.Is(refusal, approvals.ErrNotApprover) {
		if err := v.requireApprover(ctx, by); err != nil {
			return err
		}
	}
	if r.Session == "" {
		return errWrongCard
	}
	m, err := v.stopScope(ctx, v.Voice, r.Scope(), by)
	if err != nil {
		return err
	}
	// The whole team should see why the session went quiet, so this is no private reply.
	return v.store.Update(ctx, func(tx kv.Tx) error {
		if err := v.noteNarrowing(tx); err != nil {
			return err
		}
		return v.post(tx, v.ev.Message.Under(), m)
	})
}

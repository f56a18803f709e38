package channels

import (
	"context"
	"strings"
	"time"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/approvals/mask"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

const (
	// digestQuiet is the least time between two digests of a kind in one place.
	digestQuiet = 5 * time.Minute
	// backlogGather lets the requests of one burst all be counted before their notice goes out.
	backlogGather = 15 * time.Second
	alertInterval = 10 * time.Minute
)

// quietUntil is keyed like a digest's errand.
const quietUntil kv.Table[time.Time] = "chat-quiet"

// Post queues a message, inside the caller's transaction, for the usual places of every chat. Its
// secrets must be masked already. Literal text is shortened if the message would not fit.
func (h *Hub) Post(tx kv.Tx, compose func(Voice) card.Message) error {
	return h.eachUsualPlace(tx, func(c *chat, place card.Place) error {
		v, err := c.voiceIn(tx)
		if err != nil {
			return err
		}
		return c.post(tx, place, compose(v))
	})
}

func (c *chat) post(tx kv.Tx, to card.Place, m card.Message) error {
	return c.queue(tx, errand{Kind: sendNotice, Place: to, Message: m})
}

func (h *Hub) eachUsualPlace(tx kv.Tx, visit func(*chat, card.Place) error) error {
	return h.eachChat(func(c *chat) error {
		places, err := c.usualPlaces(tx)
		for i := 0; i < len(places) && err == nil; i++ {
			err = visit(c, places[i])
		}
		return err
	})
}

func (o observer) Logged(tx kv.Tx, e approvals.Entry) error {
	switch {
	case e.Event == approvals.EventConfig:
		return o.Post(tx, func(v Voice) card.Message {
			return v.Say("⚙️ sayso's config file has changed, and is now in force. If that was not you, send {1}.", v.Command("stop"))
		})
	case e.Event == approvals.EventApprover:
		return o.eachUsualPlace(tx, func(*chat, card.Place) error { return nil }) // so that an alert knows where to go
	case e.Outcome == approvals.Blocked && e.Job == "" && e.Run == "":
		e.Text = card.Shorten(e.Text, maxQuote)
		return o.eachUsualPlace(tx, func(c *chat, place card.Place) error { return c.countInto(tx, blocksDigest, place, e) })
	}
	return nil
}

func (o observer) TaskEnded(tx kv.Tx, end approvals.TaskEnd) error {
	return o.eachChat(func(c *chat) error {
		v, agent := c.voiceFor(end.Last.Lang), card.Literal(end.Last.Agent)
		m := v.Say("🏁 {1} has ended its task.", agent)
		if words := strings.Join(strings.Fields(end.Words), " "); words != "" {
			m = v.Say("🏁 {1} has ended its task: {2}", agent, card.Literal(words))
		}
		return c.eachCopy(tx, end.Last.ID, func(cp cardCopy) error {
			place, err := followUp(tx, cp)
			if err != nil || cp.Failed {
				return err
			}
			return c.post(tx, place, m)
		})
	})
}

// countInto adds an event to a place's digest, which goes out once the place has been quiet long enough.
func (c *chat) countInto(tx kv.Tx, kind errandKind, place card.Place, latest approvals.Entry) error {
	e := errand{Kind: kind, Place: place}
	queued, found, err := outbox.Get(tx, c.keyOf(e))
	if err != nil {
		return err
	}
	if found {
		e = queued
	} else if e.NotBefore, _, err = quietUntil.Get(tx, c.keyOf(e)); err != nil {
		return err
	} else if gathered := tx.Now().Add(backlogGather); kind == backlogDigest && gathered.After(e.NotBefore) {
		e.NotBefore = gathered
	}
	e.Count, e.Latest = e.Count+1, &latest
	return c.queue(tx, e)
}

func (l *lane) planDigest(tx kv.Tx, e errand) (*step, error) {
	if e.Kind == backlogDigest && l.isTerminal() {
		return nil, nil
	}
	v, err := l.voiceIn(tx)
	if err != nil {
		return nil, err
	}
	s, err := l.planNotice(tx, e, v.digest(e))
	s.done = func(tx kv.Tx, _ card.Ref) error {
		key, until := l.keyOf(e), tx.Now().Add(digestQuiet)
		if err := quietUntil.Put(tx, key, until); err != nil {
			return err
		}
		since, grown, err := outbox.Get(tx, key)
		if !grown {
			return err
		}
		since.Count, since.NotBefore = since.Count-e.Count, until
		return l.queue(tx, since)
	}
	return s, err
}

func (v Voice) digest(e errand) card.Message {
	if e.Kind == backlogDigest {
		return v.Say("📪 Requests denied because their cards could not be sent in time: {1}. Their agents were told. See {2}.",
			catalog.Count(e.Count), v.Command("log"))
	}
	entry := e.Latest
	m := card.New(
		v.Heading("🛑 Blocked an action of {1}. It did not run.", card.Literal(entry.Agent)),
		card.Code(entry.Text),
		v.facts(fact{"Rule {1}", strings.Join(entry.Rules, ", ")}, fact{"In {1}", entry.Dir}, fact{"Machine {1}", entry.Machine}))
	if e.Count > 1 {
		m.Blocks = append(m.Blocks, v.Line("Others blocked since the last notice: {1}. See {2}.", catalog.Count(e.Count-1), v.Command("log")))
	}
	return m
}

// Alert tells the approvers of a fault without touching the store, which may be what has failed.
// It returns at once, and says at most one thing in ten minutes.
func (h *Hub) Alert(text string) {
	h.alerts.Do(func() {
		for _, c := range h.chats {
			v := c.voiceFor("")
			m := card.New(v.Heading("🚨 sayso has a fault, and denies what it cannot record."), card.Code(mask.Text(text)))
			if places := c.known.Load(); places != nil {
				go c.alert(*places, c.fit(m))
			}
		}
	})
}

func (c *chat) alert(places []card.Place, m card.Message) {
	ctx, cancel := context.WithTimeout(context.Background(), replyLife)
	defer cancel()
	for _, place := range places {
		rates := c.driver.Rates(card.SendCall, place)
		for wait := c.pacer.Take(rates, time.Now()); wait > 0; wait = c.pacer.Take(rates, time.Now()) {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return
			}
		}
		if _, err := c.driver.Send(ctx, place, m); err != nil {
			c.log.Warn("an alert did not go out", "chat", c.Name, "error", err)
		}
	}
}

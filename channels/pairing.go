package channels

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

const (
	// CodeLife is how long a pairing code can be used.
	CodeLife = 10 * time.Minute
	// codeMemory outlasts the longest wait for a confirmation.
	codeMemory = 48 * time.Hour
	codeLength = 16 // of 32 symbols: 80 bits
	// maxGuesses is how many wrong codes one person may send within CodeLife.
	maxGuesses    = 5
	changePairing = "pairing"
	topicPairing  = "pairing"
)

// Why there is no pairing code, or no pairing.
var (
	ErrNoChat       = errors.New("no chat is set up; set TELEGRAM_BOT_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN, and restart sayso, or run `sayso setup`")
	ErrNeedTerminal = errors.New("the first pairing code makes its holder the approver, so it is shown only on a terminal; run `sayso pair` in one, with no pipe")
	ErrCodeExpired  = errors.New("the pairing code ran out unused; run `sayso pair` for a new one")
	ErrNotConfirmed = errors.New("no approver confirmed the pairing")
)

// Invitation is a new pairing code, and the ways to send it in each chat.
type Invitation struct {
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
	// First is set if whoever sends it becomes the approver with nobody's confirmation.
	First bool  `json:"first"`
	Ways  []Way `json:"ways"`
}

// Way is how to send a code in one chat, or why that is not known.
type Way struct {
	Chat      string `json:"chat"`
	Link      string `json:"link,omitempty"`
	GroupLink string `json:"group_link,omitempty"`
	Command   string `json:"command,omitempty"`
	Problem   string `json:"problem,omitempty"`
}

// code is stored under the digest of its text.
type code struct {
	Expires time.Time        `json:"expires"`
	First   bool             `json:"first,omitempty"`
	UsedBy  approvals.Person `json:"used_by,omitzero"`
	// Request is the confirmation that its use led to, if it needed one.
	Request string `json:"request,omitempty"`
}

type guesses struct {
	Count int       `json:"count"`
	Since time.Time `json:"since"`
}

// pairing is what a code's use changes.
type pairing struct {
	Person approvals.Person `json:"person"`
	Place  card.Place       `json:"place"`
	Direct bool             `json:"direct"`
	// Rebind is set if cards go to the place from now on.
	Rebind bool `json:"rebind"`
}

const (
	codes     kv.Table[code]    = "chat-codes"
	guessRows kv.Table[guesses] = "chat-guesses"
)

func codeKey(text string) string { return digest(strings.ToUpper(strings.TrimSpace(text))) }

// Invite makes a single-use pairing code, on any replica. While there is no approver, the caller must
// vouch that it will be shown on a terminal and nowhere else.
func (h *Hub) Invite(ctx context.Context, onTerminal bool) (Invitation, error) {
	inv := Invitation{Code: rand.Text()[:codeLength]}
	for _, c := range h.chats {
		if c.isTerminal() {
			continue
		}
		how, err := c.driver.Pairing(ctx, inv.Code)
		way := Way{Chat: c.Name, Link: how.Link, GroupLink: how.GroupLink, Command: how.Command}
		if err != nil {
			way.Problem = err.Error()
		}
		inv.Ways = append(inv.Ways, way)
	}
	if len(inv.Ways) == 0 {
		return Invitation{}, ErrNoChat
	}
	err := h.gate.Store().Update(ctx, func(tx kv.Tx) error {
		all, err := h.gate.ApproversIn(tx)
		if err != nil {
			return err
		}
		if inv.First, inv.Expires = len(all) == 0, tx.Now().Add(CodeLife); inv.First && !onTerminal {
			return ErrNeedTerminal
		}
		return putFor(tx, codes, codeKey(inv.Code), code{Expires: inv.Expires, First: inv.First}, codeMemory)
	})
	if err != nil {
		return Invitation{}, err
	}
	return inv, nil
}

// AwaitPairing returns whom a code has made an approver, once it has.
func (h *Hub) AwaitPairing(ctx context.Context, text string) (approvals.Person, error) {
	used, unwatchCodes := h.store.Watch(topicPairing)
	defer unwatchCodes()
	answered, unwatchRequests := h.store.Watch(approvals.TopicRequests)
	defer unwatchRequests()
	for {
		var c code
		var expired <-chan time.Time
		confirmation := approvals.Request{Outcome: approvals.Approved}
		err := h.store.View(ctx, func(tx kv.Tx) (err error) {
			c, _, err = codes.Get(tx, codeKey(text))
			switch {
			case err != nil:
			case c.Request != "":
				confirmation, err = approvals.RequestIn(tx, c.Request)
			case c.UsedBy.Nobody() && !tx.Now().Before(c.Expires):
				err = ErrCodeExpired
			case c.UsedBy.Nobody():
				confirmation.Outcome, expired = approvals.Waiting, time.After(c.Expires.Sub(tx.Now()))
			}
			return err
		})
		switch {
		case err != nil, confirmation.Outcome == approvals.Approved:
			return c.UsedBy, err
		case confirmation.Outcome != approvals.Waiting:
			return c.UsedBy, fmt.Errorf("%w: %s", ErrNotConfirmed, strings.TrimSpace(string(confirmation.Outcome)+" "+confirmation.Reason))
		}
		select {
		case <-used:
		case <-answered:
		case <-expired:
		case <-ctx.Done():
			return approvals.Person{}, ctx.Err()
		}
	}
}

// pair handles a code that someone has sent.
func (v *visit) pair(ctx context.Context) error {
	person, err := v.sender(ctx, approvals.Route{})
	if err != nil {
		return err
	}
	var told catalog.Phrase
	err = v.store.Update(ctx, func(tx kv.Tx) (err error) {
		told, err = v.redeem(tx, person)
		return err
	})
	if err == nil && told != "" && v.strangers.Allow() {
		v.tell(ctx, v.ev, v.Say(told))
	}
	return err
}

// redeem uses the code up. It returns what to tell the person, besides the greeting.
func (v *visit) redeem(tx kv.Tx, person approvals.Person) (catalog.Phrase, error) {
	key, guesser := codeKey(v.ev.Args), kv.Key(v.Name, person.ID)
	c, _, errCode := codes.Get(tx, key)
	wrong, _, errGuesses := guessRows.Get(tx, guesser)
	all, errApprovers := v.gate.ApproversIn(tx)
	if err := errors.Join(errCode, errGuesses, errApprovers); err != nil {
		return "", err
	}
	if tx.Now().Sub(wrong.Since) >= CodeLife {
		wrong = guesses{Since: tx.Now()}
	}
	switch {
	case wrong.Count >= maxGuesses:
		return "Too many wrong codes. Wait ten minutes, and get a new one from sayso pair.", nil
	case !tx.Now().Before(c.Expires) || !c.UsedBy.Nobody() || len(all) == 0 && !c.First:
		wrong.Count++
		return "That code is wrong, used or out of date. Run sayso pair for a new one.", putFor(tx, guessRows, guesser, wrong, CodeLife)
	}
	trusted := len(all) == 0 || slices.ContainsFunc(all, func(a approvals.Approver) bool { return a.Is(person) })
	alone := !slices.ContainsFunc(all, func(a approvals.Approver) bool { return a.Channel == v.Name })
	p := pairing{Person: person, Place: v.ev.Place, Direct: v.ev.Direct, Rebind: trusted || alone || !v.ev.Direct}

	var told catalog.Phrase
	var err error
	if c.UsedBy = person; trusted {
		err = v.bind(tx, p, approvals.Person{})
		if v.Threads && !p.Direct { // a command reaches the bot even from a channel where it cannot post
			told = "Paired. If sayso does not greet you in this channel, it is not a member: /invite it."
		}
	} else {
		c.Request, told, err = v.proposePairing(tx, p)
	}
	if err != nil {
		return "", err
	}
	tx.Notify(topicPairing)
	return told, codes.Put(tx, key, c)
}

func (v *visit) proposePairing(tx kv.Tx, p pairing) (request string, told catalog.Phrase, err error) {
	// The name is of the person's own choosing, so it comes last, and on one line.
	who := []card.Span{card.Text(v.Name), card.Literal(p.Person.ID), card.Literal(p.Person.Name), card.Literal(p.Place.Chat)}
	text := v.Line("Make {1} user {2} an approver. Their name: {3}", who...)
	if p.Rebind && !p.Direct {
		text = v.Line("Make {1} user {2} an approver, and send cards to the chat {4}. Their name: {3}", who...)
	}
	payload, err := json.Marshal(p)
	if err != nil {
		return "", "", err
	}
	d, err := v.gate.ProposeIn(tx, approvals.Change{Kind: changePairing, Text: text.Plain(), Payload: payload})
	if d.Outcome != approvals.Waiting {
		return d.ID, "No approver could be reached to confirm you. The owner can see why with sayso log.", err
	}
	return d.ID, "An approver has been asked to confirm you.", err
}

func (h *Hub) applyPairing(tx kv.Tx, payload json.RawMessage, by approvals.Person) error {
	var p pairing
	if err := json.Unmarshal(payload, &p); err != nil {
		return err
	}
	c := h.chatNamed(p.Person.Channel)
	if c == nil {
		return approvals.ErrNotOffered
	}
	return c.bind(tx, p, by)
}

func (c *chat) bind(tx kv.Tx, p pairing, by approvals.Person) (err error) {
	if p.Rebind && p.Direct {
		err = rooms.Delete(tx, c.Name)
	} else if p.Rebind {
		err = rooms.Put(tx, c.Name, p.Place)
	}
	if err != nil {
		return err
	}
	if err := c.gate.AddApprover(tx, p.Person, by); err != nil {
		return err
	}
	v, errVoice := c.voiceIn(tx)
	places, errPlaces := c.usualPlaces(tx)
	if err := errors.Join(errVoice, errPlaces); err != nil {
		return err
	}
	where := v.Line("Cards go to another chat, which was set before. {1} lists the commands.", v.Command("help"))
	if slices.ContainsFunc(places, func(at card.Place) bool { return at.Chat == p.Place.Chat || p.Direct && at.User == p.Person.ID }) {
		where = v.Line("Cards will come here. {1} lists the commands.", v.Command("help"))
	}
	if p.Direct { // Slack also takes the command in a direct chat between people, where the bot cannot write
		p.Place = card.Place{User: p.Person.ID}
	}
	return c.post(tx, p.Place, card.New(v.Heading("✅ Paired: {1} is now an approver.", v.person(p.Person)), where))
}

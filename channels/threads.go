package channels

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"sayso/approvals"
	"sayso/approvals/action"
	"sayso/approvals/kv"
	"sayso/channels/card"
	"sayso/channels/catalog"
)

// thread gathers one session's cards in one place. In a chat without threads it holds only the
// session's first plan, which the revised ones reply to.
type thread struct {
	Parent    card.Ref        `json:"parent,omitzero"`
	Scope     approvals.Scope `json:"scope"`
	Machine   string          `json:"machine,omitempty"`
	Workspace string          `json:"workspace,omitempty"`
	Lang      string          `json:"lang,omitempty"`
	// Latest is the request that the parent's Stop button names its session and its approvers by.
	Latest string `json:"latest"`
	Tally  tally  `json:"tally"`
	// Drawn is the tally that the parent shows.
	Drawn   tally     `json:"drawn"`
	Updated time.Time `json:"updated"`
}

type tally struct {
	Waiting  int `json:"waiting"`
	Approved int `json:"approved"`
	Denied   int `json:"denied"`
}

const threads kv.Table[thread] = "chat-threads"

// threadKey is empty for a card that stands alone.
func (c *chat) threadKey(r approvals.Request, at card.Place) string {
	if r.Session == "" || !c.Threads && r.Kind != action.Plan {
		return ""
	}
	return digest(kv.Key(c.Name, at.Conversation(), at.Thread, r.Agent, r.Session))
}

// digest is a name for text of any length, short enough for a key or a button.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func threadIn(tx kv.Tx, key string) (t thread, err error) {
	if key != "" {
		t, _, err = threads.Get(tx, key)
	}
	return t, err
}

func editThread(tx kv.Tx, key string, edit func(*thread)) error {
	t, err := threadIn(tx, key)
	if err != nil || key == "" {
		return err
	}
	edit(&t)
	t.Updated = tx.Now()
	return threads.Put(tx, key, t)
}

// tally counts a request into its thread as it is opened, and again as it is settled.
func (c *chat) tally(tx kv.Tx, cp cardCopy, r approvals.Request, step approvals.Step) error {
	if cp.Thread == "" || !c.Threads {
		return nil
	}
	err := editThread(tx, cp.Thread, func(t *thread) {
		if step == approvals.StepOpened {
			t.Scope, t.Machine, t.Workspace, t.Lang, t.Latest = r.Scope(), r.Machine, r.Workspace, r.Lang, r.ID
		} else {
			t.Tally.Waiting--
		}
		switch r.Outcome {
		case approvals.Waiting:
			t.Tally.Waiting++
		case approvals.Approved:
			t.Tally.Approved++
		default:
			t.Tally.Denied++
		}
	})
	if err != nil {
		return err
	}
	return c.queue(tx, errand{Kind: redrawParent, Thread: cp.Thread, Place: cp.Place})
}

// anchor makes a card the one that its thread's later cards reply to, if there is none yet.
func (c *chat) anchor(tx kv.Tx, cp cardCopy, ref card.Ref) error {
	return editThread(tx, cp.Thread, func(t *thread) {
		if t.Parent.ID == "" && !c.Threads {
			t.Parent = ref
		}
	})
}

// leaveThread starts a card afresh after its thread's parent or its forum topic was deleted.
func leaveThread(tx kv.Tx, cp *cardCopy) error {
	cp.Parts, cp.Place.Thread = 0, ""
	return editThread(tx, cp.Thread, func(t *thread) { t.Parent = card.Ref{} })
}

func (c *chat) planParent(cp cardCopy, t thread) *step {
	s := sending(cp.Place, c.parent(t))
	s.more = true
	s.done = func(tx kv.Tx, ref card.Ref) error {
		return editThread(tx, cp.Thread, func(now *thread) { now.Parent, now.Drawn = ref, t.Tally })
	}
	return s
}

func (c *chat) planParentRedraw(tx kv.Tx, e errand) (*step, error) {
	t, err := threadIn(tx, e.Thread)
	if err != nil || t.Parent.ID == "" || t.Drawn == t.Tally {
		return nil, err
	}
	s := editing(t.Parent, c.parent(t))
	s.done = func(tx kv.Tx, _ card.Ref) error {
		return editThread(tx, e.Thread, func(now *thread) { now.Drawn = t.Tally })
	}
	s.gone = func(tx kv.Tx) error {
		return editThread(tx, e.Thread, func(now *thread) { now.Parent = card.Ref{} })
	}
	return s, nil
}

// parent carries as buttons the commands that cannot be typed in a thread.
func (c *chat) parent(t thread) card.Message {
	v := c.voiceFor(t.Lang)
	m := card.New(v.Heading("🧵 Session of {1}", card.Literal(t.Scope.Agent)))
	m.Blocks = append(m.Blocks,
		v.facts(fact{"Project {1}", t.Workspace}, fact{"Machine {1}", t.Machine}, fact{"Session {1}", t.Scope.Session}),
		v.Line("{1} waiting · {2} approved · {3} denied",
			catalog.Count(t.Tally.Waiting), catalog.Count(t.Tally.Approved), catalog.Count(t.Tally.Denied)))
	m.Buttons = [][]card.Button{{
		{Label: v.Words("Stop"), Style: card.Danger, Data: Tap{Verb: verbStop, Request: t.Latest}.Data()},
		v.safeButton(),
		CommandButton(v.Words("Pending"), "pending"),
	}}
	m.Silent = true
	return c.fit(m)
}

// followUp is where a message about a card goes: under the card, or failing that in its thread.
func followUp(tx kv.Tx, cp cardCopy) (card.Place, error) {
	if len(cp.Refs) > 0 {
		return cp.Refs[0].Under(), nil
	}
	t, err := threadIn(tx, cp.Thread)
	if t.Parent.ID != "" {
		return t.Parent.Under(), nil
	}
	return cp.Place, err
}

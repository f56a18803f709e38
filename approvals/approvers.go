package approvals

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"sayso/approvals/kv"
)

// The channels that people answer on.
const (
	Telegram = "telegram"
	Slack    = "slack"
	Terminal = "terminal"
	Web      = "web"
)

// Person is someone whose identity a channel has verified. The zero value is nobody.
type Person struct {
	Channel string `json:"channel,omitempty"`
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	// Groups are those of a request's user groups that the person is in.
	Groups []string `json:"-"`
}

// Nobody reports whether this is the zero Person.
func (p Person) Nobody() bool { return p.Channel == "" }

// Is reports whether both are the same account.
func (p Person) Is(other Person) bool {
	return !p.Nobody() && p.Channel == other.Channel && p.ID == other.ID
}

// atDesk is true of whoever holds the daemon's terminal or has signed in to its review page.
func (p Person) atDesk() bool { return p.Channel == Terminal || p.Channel == Web }

func (p Person) String() string {
	switch {
	case p.ID == "":
		return p.Channel
	case p.Name == "":
		return p.Channel + ":" + p.ID
	}
	return p.Name + " (" + p.Channel + ":" + p.ID + ")"
}

// Approver is a person who may answer.
type Approver struct {
	Person
	// Configured is set for those named in the config file, as opposed to paired.
	Configured bool `json:"configured,omitempty"`
}

// Errors about approvers.
var (
	ErrNotApprover     = errors.New("only an approver can do that")
	ErrUnknownApprover = errors.New("no such approver; `sayso approvers` lists them")
)

const paired kv.Table[Person] = "approvers"

// Approvers lists the configured approvers and then the paired ones.
func (g *Gate) Approvers(ctx context.Context) ([]Approver, error) {
	return kv.Read(ctx, g.store, g.ApproversIn)
}

// ApproversIn is Approvers inside a transaction.
func (g *Gate) ApproversIn(tx kv.Tx) ([]Approver, error) {
	var all []Approver
	configured := g.Policy().Approvers
	for _, p := range configured {
		all = append(all, Approver{p, true})
	}
	err := paired.Scan(tx, kv.Range{}, func(_ string, p Person) (bool, error) {
		if !slices.ContainsFunc(configured, p.Is) {
			all = append(all, Approver{Person: p})
		}
		return true, nil
	})
	return all, err
}

// IsApprover is the one check behind commands, and behind answers to requests that name no approvers.
func (g *Gate) IsApprover(ctx context.Context, p Person) (bool, error) {
	return kv.Read(ctx, g.store, func(tx kv.Tx) (bool, error) { return g.isApprover(tx, p) })
}

func (g *Gate) isApprover(tx kv.Tx, p Person) (bool, error) {
	if p.atDesk() || slices.ContainsFunc(g.Policy().Approvers, p.Is) {
		return true, nil
	}
	_, found, err := paired.Get(tx, kv.Key(p.Channel, p.ID))
	return found, err
}

func (g *Gate) requireApprover(tx kv.Tx, p Person) error {
	ok, err := g.isApprover(tx, p)
	if err == nil && !ok {
		return rejection{ErrNotApprover}
	}
	return err
}

// AddApprover makes p an approver, inside the caller's transaction. The caller vouches that p
// presented the first pairing code, or that by confirmed it.
func (g *Gate) AddApprover(tx kv.Tx, p, by Person) error {
	if err := paired.Put(tx, kv.Key(p.Channel, p.ID), p); err != nil {
		return err
	}
	tx.Notify(TopicApprovers)
	return g.Record(tx, Entry{Event: EventApprover, Text: "added the approver " + p.String(), By: cmp.Or(by.String(), "pairing code")})
}

// ProposeApprover asks the present approvers to confirm a new one.
func (g *Gate) ProposeApprover(ctx context.Context, p Person) (Decision, error) {
	return g.change(ctx, ChangeApprover, "Make "+p.String()+" an approver.", p, Person{}, func(Controls) (bool, error) {
		return true, nil
	})
}

func (g *Gate) applyApprover(tx kv.Tx, payload json.RawMessage, by Person) error {
	var p Person
	if err := json.Unmarshal(payload, &p); err != nil {
		return err
	}
	return g.AddApprover(tx, p, by)
}

// RemoveApprover takes a paired approver's rights away, for waiting requests too.
func (g *Gate) RemoveApprover(ctx context.Context, p, by Person) error {
	if slices.ContainsFunc(g.Policy().Approvers, p.Is) {
		return invalid("%s is named in the config file; remove the id from `approvers` under [%s] there", p, p.Channel)
	}
	return g.update(ctx, func(tx kv.Tx) error {
		key := kv.Key(p.Channel, p.ID)
		stored, found, err := paired.Get(tx, key)
		if err != nil {
			return err
		}
		if !found {
			return rejection{fmt.Errorf("%s: %w", p, ErrUnknownApprover)}
		}
		if err := paired.Delete(tx, key); err != nil {
			return err
		}
		tx.Notify(TopicApprovers)
		return g.Record(tx, Entry{Event: EventApprover, Text: "removed the approver " + stored.String(), By: by.String()})
	})
}

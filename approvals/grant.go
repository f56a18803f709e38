package approvals

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sayso/approvals/kv"
)

// trustIdle is how long task and session trust lasts unused.
const trustIdle = 30 * time.Minute

// ErrUnknownGrant reports an id that names no grant.
var ErrUnknownGrant = errors.New("no such grant; `sayso grants` lists them")

// Grant is a person's standing yes.
type Grant struct {
	ID string `json:"id"`
	// Kind is the answer that saved it: Always, ThisTask, ThisSession or Retry.
	Kind    Answer    `json:"kind"`
	Agent   string    `json:"agent"`
	Session string    `json:"session,omitempty"`
	Task    string    `json:"task,omitempty"`
	Covers  Coverage  `json:"covers"`
	By      Person    `json:"by"`
	Created time.Time `json:"created"`
	// Expires is zero for Always.
	Expires  time.Time `json:"expires,omitzero"`
	Uses     int       `json:"uses"`
	LastUsed time.Time `json:"last_used,omitzero"`
	Keys     []string  `json:"keys,omitempty"`
}

const (
	grants kv.Table[Grant] = "grants"
	// grantsByKey has a row key/id for each key of each grant.
	grantsByKey kv.Table[bool] = "grant-keys"
	// lapsing has a row agent/session/id for each grant that expires.
	lapsing kv.Table[bool] = "lapsing-grants"
)

func (gr Grant) liveAt(now time.Time) bool { return gr.Expires.IsZero() || now.Before(gr.Expires) }

// grant saves what an answer to the request stands for, and returns the grant's id.
func (g *Gate) grant(tx kv.Tx, r Request, t terms, kind Answer, by Person) (string, error) {
	shown, err := SubjectIn(tx, r.ID)
	if err != nil {
		return "", err
	}
	now := tx.Now()
	gr := Grant{ID: NewID(now), Kind: kind, Agent: r.Agent, By: by, Created: now}
	switch kind {
	case Always:
		// Two cards for one action save one grant, so that one withdrawal undoes it.
		if same, err := grantsFor(tx, t.Always); err != nil || len(same) > 0 {
			return append(same, gr)[0].ID, err
		}
		gr.Keys, gr.Covers = t.Always, *shown.Always
	case Retry:
		gr.Keys, gr.Covers, gr.Expires = []string{t.Retry}, Coverage{Command: r.Text, Dir: r.Dir}, r.RetryUntil
	default:
		if kind == ThisTask {
			gr.Task = r.Task
		}
		gr.Session, gr.Expires = r.Session, now.Add(trustIdle)
		gr.Keys, gr.Covers = g.tie(t.Trust, r.Scope(), gr.Task), *shown.Trust
	}
	return gr.ID, keepGrant(tx, gr, true)
}

// keepGrant writes a grant with its indexes, or removes them all.
func keepGrant(tx kv.Tx, gr Grant, keep bool) error {
	for _, key := range gr.Keys {
		if err := keepIf(tx, grantsByKey, keep, kv.Key(key, gr.ID), true); err != nil {
			return err
		}
	}
	if err := keepIf(tx, lapsing, keep && gr.Kind != Always, kv.Key(gr.Agent, gr.Session, gr.ID), true); err != nil {
		return err
	}
	tx.Notify(TopicGrants)
	return keepIf(tx, grants, keep, gr.ID, gr)
}

func useGrant(tx kv.Tx, gr Grant) error {
	if gr.Kind == Retry {
		return keepGrant(tx, gr, false)
	}
	gr.Uses++
	gr.LastUsed = tx.Now()
	if gr.Kind != Always {
		gr.Expires = gr.LastUsed.Add(trustIdle)
	}
	tx.Notify(TopicGrants)
	return grants.Put(tx, gr.ID, gr)
}

// coveringGrants finds the grants that allow the action, the single-use kind last.
func (q *inquiry) coveringGrants(tx kv.Tx) ([]Grant, error) {
	always, _ := q.alwaysKeys()
	if found, err := grantsFor(tx, always); err != nil || len(found) > 0 {
		return found, err
	}
	var trust [][]string
	keys, _ := q.trustKeys()
	if q.task != "" {
		trust = append(trust, q.gate.tie(keys, q.scope(), q.task))
	}
	if q.Action.Session != "" {
		trust = append(trust, q.gate.tie(keys, q.scope(), ""))
	}
	if found, err := grantsFor(tx, trust...); err != nil || len(found) > 0 {
		return found, err
	}
	return grantsFor(tx, []string{q.retryKey()})
}

// grantsFor returns live grants that together hold the key at every position of the lists, from any
// one of the lists. It returns none if a position is not held.
func grantsFor(tx kv.Tx, lists ...[]string) ([]Grant, error) {
	if len(lists) == 0 {
		return nil, nil
	}
	var found []Grant
	for i := range lists[0] {
		var holder *Grant
		for j := 0; j < len(lists) && holder == nil; j++ {
			var err error
			if holder, err = grantFor(tx, lists[j][i]); err != nil {
				return nil, err
			}
		}
		if holder == nil {
			return nil, nil
		}
		if !slices.ContainsFunc(found, func(gr Grant) bool { return gr.ID == holder.ID }) {
			found = append(found, *holder)
		}
	}
	return found, nil
}

func grantFor(tx kv.Tx, key string) (*Grant, error) {
	rows, err := grantsByKey.Keys(tx, kv.Range{Prefix: kv.Key(key, "")})
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		gr, found, err := grants.Get(tx, lastPart(row))
		if err != nil || found && gr.liveAt(tx.Now()) {
			return &gr, err
		}
	}
	return nil, nil
}

// dropLapsing removes the expiring grants under a prefix of agent/session that match.
func dropLapsing(tx kv.Tx, prefix string, match func(Grant) bool) (live int, err error) {
	rows, err := lapsing.Keys(tx, kv.Range{Prefix: prefix})
	if err != nil {
		return 0, err
	}
	for _, row := range rows {
		gr, found, err := grants.Get(tx, lastPart(row))
		if err != nil {
			return 0, err
		}
		if !found || !match(gr) {
			continue
		}
		if gr.liveAt(tx.Now()) {
			live++
		}
		if err := keepGrant(tx, gr, false); err != nil {
			return 0, err
		}
	}
	return live, nil
}

// Grants lists the live grants, newest first.
func (g *Gate) Grants(ctx context.Context, page Page) ([]Grant, error) {
	return kv.Read(ctx, g.store, func(tx kv.Tx) (list []Grant, err error) {
		err = grants.Scan(tx, kv.Range{To: page.After, Reverse: true}, func(_ string, gr Grant) (bool, error) {
			if gr.liveAt(tx.Now()) {
				gr.Keys = nil
				list = append(list, gr)
			}
			return page.Limit == 0 || len(list) < page.Limit, nil
		})
		return list, err
	})
}

// WithdrawGrant ends a grant at once.
func (g *Gate) WithdrawGrant(ctx context.Context, id string, by Person) error {
	unknown := fmt.Errorf("%.40q: %w", id, ErrUnknownGrant)
	if id == "" || len(id) > maxKey {
		return unknown
	}
	return g.update(ctx, func(tx kv.Tx) error {
		gr, found, err := grants.Get(tx, id)
		if err != nil {
			return err
		}
		if !found {
			return rejection{unknown}
		}
		if err := keepGrant(tx, gr, false); err != nil {
			return err
		}
		text, cut := clip("withdrew the grant for "+gr.Covers.String(), maxEntryText)
		return g.Record(tx, Entry{Event: EventGrant, Agent: gr.Agent, Text: text, Cut: cut, Grant: id, By: by.String()})
	})
}

package approvals

import (
	"context"
	"slices"
	"sort"
	"strings"
	"time"

	"sayso/approvals/kv"
)

// LogQuery selects log entries. Its zero value selects all of them.
type LogQuery struct {
	Agent   string    `json:"agent,omitempty"`
	Outcome Outcome   `json:"outcome,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`
	// Search is text that the entry must hold, in any case.
	Search string `json:"search,omitempty"`
	// After and Before bound the ids, exclusively; 0 is no bound.
	After  uint64 `json:"after,omitempty"`
	Before uint64 `json:"before,omitempty"`
	// Oldest lists from the oldest entry onward, rather than from the newest back.
	Oldest bool `json:"oldest,omitempty"`
	Limit  int  `json:"limit,omitempty"`
}

// Log lists entries.
func (g *Gate) Log(ctx context.Context, q LogQuery) ([]Entry, error) {
	_ = g.Flush(ctx) // on a full disk, what is stored can still be read
	q.Search = strings.ToLower(q.Search)
	return kv.Read(ctx, g.store, func(tx kv.Tx) (list []Entry, err error) {
		from, to, err := q.ids(tx)
		if err != nil {
			return nil, err
		}
		collect := func(e Entry) (more bool) {
			if q.matches(e) {
				list = append(list, e)
			}
			return q.Limit == 0 || len(list) < q.Limit
		}
		prefix := q.indexPrefix()
		span := kv.Range{From: prefix + kv.Number(from), To: prefix + kv.Number(to), Reverse: !q.Oldest}
		if prefix == "" {
			err = entries.Scan(tx, span, func(_ string, e Entry) (bool, error) { return collect(e), nil })
			return list, err
		}
		err = tx.Scan(string(entryIndex), span, func(key string, _ []byte) (bool, error) {
			e, _, err := entries.Get(tx, lastPart(key))
			if err != nil {
				return false, err
			}
			return collect(e), nil
		})
		return list, err
	})
}

// AwaitLog is Log, but blocks until there is an entry to list.
func (g *Gate) AwaitLog(ctx context.Context, q LogQuery) ([]Entry, error) {
	grown, unwatch := g.store.Watch(TopicLog)
	defer unwatch()
	for {
		last, err := kv.Read(ctx, g.store, lastEntryID)
		if err != nil {
			return nil, err
		}
		if list, err := g.Log(ctx, q); err != nil || len(list) > 0 {
			return list, err
		}
		q.After = max(q.After, last)
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func lastEntryID(tx kv.Tx) (uint64, error) {
	last, _, err := counters.Get(tx, "log")
	return last, err
}

func (q LogQuery) indexPrefix() string {
	switch {
	case q.Outcome != "" && q.Outcome != Allowed:
		return kv.Key("outcome", string(q.Outcome), "")
	case q.Agent != "":
		return kv.Key("agent", q.Agent, "")
	}
	return ""
}

func (q LogQuery) matches(e Entry) bool {
	switch {
	case q.Agent != "" && e.Agent != q.Agent, q.Outcome != "" && e.Outcome != q.Outcome:
		return false
	case e.Time.Before(q.Since), !q.Until.IsZero() && !e.Time.Before(q.Until):
		return false
	}
	return q.Search == "" || slices.ContainsFunc(
		append([]string{e.Text, e.Agent, e.Dir, e.By, e.Reason, e.Job}, e.Rules...),
		func(field string) bool { return strings.Contains(strings.ToLower(field), q.Search) })
}

// ids narrows the query to the ids in [from, to). Times rise with ids to within a minute.
func (q LogQuery) ids(tx kv.Tx) (from, to uint64, err error) {
	last, err := lastEntryID(tx)
	from, to = q.After+1, last+1
	if q.Before > 0 {
		to = min(to, q.Before)
	}
	firstAt := func(t time.Time) uint64 {
		return 1 + uint64(sort.Search(int(last), func(i int) bool {
			e, _, getErr := entries.Get(tx, kv.Number(uint64(i)+1))
			if getErr != nil {
				err = getErr
			}
			return !e.Time.Before(t)
		}))
	}
	if !q.Since.IsZero() {
		from = max(from, firstAt(q.Since.Add(-time.Minute)))
	}
	if !q.Until.IsZero() {
		to = min(to, firstAt(q.Until.Add(time.Minute)))
	}
	return from, to, err
}

// Tally counts one hour's actions. Each counts once: as asked if it became a card that people could
// answer, and otherwise as allowed or denied.
type Tally struct {
	Hour    time.Time `json:"hour"`
	Asked   int       `json:"asked"`
	Allowed int       `json:"allowed"`
	Denied  int       `json:"denied"`
	// Rules counts the asked actions by rule.
	Rules map[string]int `json:"rules,omitempty"`
}

const tallies kv.Table[Tally] = "tallies"

// Tallies lists the hours since the given time in which anything happened, oldest first.
func (g *Gate) Tallies(ctx context.Context, since time.Time) ([]Tally, error) {
	return kv.Read(ctx, g.store, func(tx kv.Tx) ([]Tally, error) {
		return tallies.Values(tx, kv.Range{From: kv.Moment(since.Truncate(time.Hour))})
	})
}

func addToTallies(tx kv.Tx, list []Entry) error {
	for len(list) > 0 {
		hour := list[0].Time.Truncate(time.Hour)
		t, _, err := tallies.Get(tx, kv.Moment(hour))
		if err != nil {
			return err
		}
		t.Hour = hour
		for ; len(list) > 0 && list[0].Time.Truncate(time.Hour).Equal(hour); list = list[1:] {
			t.add(list[0])
		}
		if err := tallies.Put(tx, kv.Moment(hour), t); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tally) add(e Entry) {
	switch {
	case e.Outcome == Changed:
	case e.Request != "" && e.Via != ViaReviewer:
		t.Asked++
		for _, rule := range e.Rules {
			if t.Rules == nil {
				t.Rules = map[string]int{}
			}
			t.Rules[rule]++
		}
	case e.Outcome == Allowed:
		t.Allowed++
	default:
		t.Denied++
	}
}

package approvals

import (
	"context"
	"sync"
	"time"

	"sayso/approvals/action"
	"sayso/approvals/kv"
	"sayso/approvals/mask"
	"sayso/approvals/risk"
)

// Entry is one line of the activity log: an action, or a change of access. Secrets are masked.
type Entry struct {
	// ID counts from 1 without gaps.
	ID      uint64    `json:"id"`
	Time    time.Time `json:"time"`
	Outcome Outcome   `json:"outcome"`
	// Event says what changed, when the outcome is Changed.
	Event   string        `json:"event,omitempty"`
	Agent   string        `json:"agent,omitempty"`
	Session string        `json:"session,omitempty"`
	Machine string        `json:"machine,omitempty"`
	Dir     string        `json:"cwd,omitempty"`
	Tool    string        `json:"tool,omitempty"`
	Family  action.Family `json:"family,omitempty"`
	// Text is the action's headline. When Cut it is only the start.
	Text    string   `json:"text"`
	Cut     bool     `json:"cut,omitempty"`
	Rules   []string `json:"rules,omitempty"`
	Via     Via      `json:"via,omitempty"`
	By      string   `json:"by,omitempty"`
	Answer  Answer   `json:"answer,omitempty"`
	Reason  string   `json:"reason,omitempty"`
	Request string   `json:"request,omitempty"`
	Grant   string   `json:"grant,omitempty"`
	Job     string   `json:"job,omitempty"`
	Run     string   `json:"run,omitempty"`
	// Waited is the seconds from asking to the outcome.
	Waited float64 `json:"waited,omitempty"`
	// Void is why an approved action did not run after all.
	Void   Cause   `json:"void,omitempty"`
	Result *Result `json:"result,omitempty"`
	// Offline is when a client decided this by itself, with the gate out of reach.
	Offline time.Time `json:"offline,omitzero"`
}

// The events that the gate records itself.
const (
	EventConfig   = "config"
	EventMode     = "mode"
	EventStop     = "stop"
	EventResume   = "resume"
	EventSafe     = "safe"
	EventGrant    = "grant"
	EventApprover = "approver"
)

const (
	maxEntryText = 8 << 10
	// Entries of ordinary actions are committed in groups, this long after the first of a group.
	groupDelay = 20 * time.Millisecond
	// maxBuffered is where a check starts to wait for the disk, and to fail with it.
	maxBuffered = 4096

	entries kv.Table[Entry] = "log"
	// entryIndex has the rows agent/NAME/id and, for all but Allowed, outcome/NAME/id.
	entryIndex kv.Table[bool]   = "log-index"
	counters   kv.Table[uint64] = "counters"
)

func actionEntry(a action.Action, s risk.Assessment, d Decision) Entry {
	e := Entry{
		Agent: a.Agent, Session: a.Session, Machine: a.Machine, Dir: a.Dir, Tool: a.Tool,
		Family: s.Family, Outcome: d.Outcome, Via: d.Via, Rules: ruleIDs(s.Findings),
	}
	e.Text, e.Cut = clip(mask.Text(a.Headline()), maxEntryText)
	return e
}

// Record logs a change of access inside the caller's transaction. The text must be masked already.
func (g *Gate) Record(tx kv.Tx, e Entry) error {
	e.Outcome = Changed
	_, err := g.record(tx, e)
	return err
}

func (g *Gate) record(tx kv.Tx, e Entry) (id uint64, err error) {
	written := []Entry{e}
	if err := appendEntries(tx, written); err != nil {
		return 0, err
	}
	for _, o := range g.observers {
		if err := o.Logged(tx, written[0]); err != nil {
			return 0, err
		}
	}
	return written[0].ID, nil
}

// appendEntries numbers the entries in place, and writes them.
func appendEntries(tx kv.Tx, list []Entry) error {
	if len(list) == 0 {
		return nil
	}
	last, err := lastEntryID(tx)
	if err != nil {
		return err
	}
	for i := range list {
		last++
		e := &list[i]
		if e.ID = last; e.Time.IsZero() {
			e.Time = tx.Now()
		}
		if err := keepEntry(tx, *e, true); err != nil {
			return err
		}
	}
	if w, ok := tx.(*writeTx); ok {
		w.entries = append(w.entries, list...)
	}
	if err := addToTallies(tx, list); err != nil {
		return err
	}
	tx.Notify(TopicLog)
	return counters.Put(tx, "log", last)
}

// keepEntry writes an entry with its index rows, or removes them all.
func keepEntry(tx kv.Tx, e Entry, keep bool) error {
	id := kv.Number(e.ID)
	if e.Agent != "" {
		if err := keepIf(tx, entryIndex, keep, kv.Key("agent", e.Agent, id), true); err != nil {
			return err
		}
	}
	if e.Outcome != Allowed {
		if err := keepIf(tx, entryIndex, keep, kv.Key("outcome", string(e.Outcome), id), true); err != nil {
			return err
		}
	}
	return keepIf(tx, entries, keep, id, e)
}

// amendEntry adds what became of an approved action to its entry, if that is still kept.
func amendEntry(tx kv.Tx, id uint64, amend func(*Entry)) error {
	e, found, err := entries.Get(tx, kv.Number(id))
	if !found {
		return err
	}
	amend(&e)
	tx.Notify(TopicLog)
	return entries.Put(tx, kv.Number(id), e)
}

// logBuffer holds the entries that the next update will commit.
type logBuffer struct {
	mu      sync.Mutex
	entries []Entry
	filled  chan struct{}
}

func (b *logBuffer) add(e Entry) {
	b.mu.Lock()
	b.entries = append(b.entries, e)
	first := len(b.entries) == 1
	b.mu.Unlock()
	if first {
		b.signal()
	}
}

func (b *logBuffer) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.entries)
}

func (b *logBuffer) take() []Entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.entries
	b.entries = nil
	return taken
}

func (b *logBuffer) putBack(taken []Entry) {
	if len(taken) == 0 {
		return
	}
	b.mu.Lock()
	b.entries = append(taken, b.entries...)
	b.mu.Unlock()
	b.signal()
}

func (b *logBuffer) signal() {
	select {
	case b.filled <- struct{}{}:
	default:
	}
}

func (g *Gate) recordSoon(ctx context.Context, e Entry) error {
	if g.unwritten.size() >= maxBuffered {
		if err := g.Flush(ctx); err != nil {
			return err
		}
	}
	g.unwritten.add(e)
	return nil
}

// Flush commits the entries of ordinary actions that are not yet in the log.
func (g *Gate) Flush(ctx context.Context) error {
	g.flushing.Lock()
	defer g.flushing.Unlock()
	if g.unwritten.size() == 0 {
		return nil
	}
	return g.update(ctx, func(kv.Tx) error { return nil })
}

func (g *Gate) writeLog(ctx context.Context) {
	for pause := groupDelay; ; {
		select {
		case <-g.unwritten.filled:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		if pause = groupDelay; g.Flush(ctx) != nil {
			pause = time.Second
			g.unwritten.signal()
		}
	}
}

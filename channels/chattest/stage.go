package chattest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sayso/channels/card"
)

// Stage is the part of a fake that is the same for every service: the record of
// messages, waiting, faults, rates and the listener. A fake embeds it, and keeps
// its own state under the same lock, through [Stage.Do] and [Stage.Await].
type Stage struct {
	T   testing.TB
	URL string // set by Serve

	options Options
	pipes   *pipeListener

	mu         sync.Mutex
	changed    chan struct{}
	messages   []*Message
	violations []string
	faults     []*Fault
	delayed    []func()
	calls      map[string][]time.Time
	penalties  map[string]penalty
}

// NewStage returns a stage that reports violations when the test ends.
func NewStage(t testing.TB, options Options) *Stage {
	switch {
	case options.Patience != 0:
	case options.Simulated:
		options.Patience = 15 * time.Minute
	default:
		options.Patience = 30 * time.Second
	}
	s := &Stage{
		T: t, options: options,
		changed:   make(chan struct{}),
		calls:     map[string][]time.Time{},
		penalties: map[string]penalty{},
	}
	t.Cleanup(func() {
		for _, violation := range s.Violations() {
			t.Errorf("the bot broke a rule of the chat service: %s", violation)
		}
	})
	return s
}

// Do runs change under the lock and wakes those who wait.
func (s *Stage) Do(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// Await reports whether ready, which runs under the lock, held before ctx ended.
func (s *Stage) Await(ctx context.Context, ready func() bool) bool {
	for {
		s.mu.Lock()
		done, changed := ready(), s.changed
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// Expect is Await that fails the test when patience runs out.
func (s *Stage) Expect(what string, ready func() bool) {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), s.options.Patience)
	defer cancel()
	if s.Await(ctx, ready) {
		return
	}
	var chat strings.Builder
	for _, m := range s.collect(func(*Message) bool { return true }) {
		fmt.Fprintf(&chat, "\n  %s", m)
	}
	s.T.Fatalf("waited %s for %s; the chat holds:%s", s.options.Patience, what, &chat)
}

// Messages implements [Service].
func (s *Stage) Messages(where ...Match) []Message {
	return s.collect(func(m *Message) bool { return public(m) && matches(m, where) })
}

// Wait implements [Service].
func (s *Stage) Wait(where ...Match) Message {
	s.T.Helper()
	return s.waitFor("a message that "+describe(where), func(m *Message) bool {
		return public(m) && matches(m, where)
	})
}

// WaitOn implements [Service].
func (s *Stage) WaitOn(old Message, where ...Match) Message {
	s.T.Helper()
	return s.waitFor(fmt.Sprintf("#%d to be one that %s", old.Seq, describe(where)), func(m *Message) bool {
		return m.Seq == old.Seq && matches(m, where)
	})
}

// Delete implements [Service].
func (s *Stage) Delete(m Message) {
	s.Do(func() { s.messages[m.Seq-1].Deleted = true })
}

// Violations implements [Service].
func (s *Stage) Violations() (broken []string) {
	s.Do(func() { broken, s.violations = s.violations, nil })
	return broken
}

// ButtonData returns the data behind a label, or fails the test.
func (s *Stage) ButtonData(m Message, label string) string {
	s.T.Helper()
	button, found := m.Button(label)
	if !found {
		s.T.Fatalf("no button %q on %s", label, m)
	}
	return button.Data
}

// NewAct returns an act to which replies can be attributed.
func (s *Stage) NewAct() *Act { return &Act{stage: s} }

func public(m *Message) bool { return m.Private == "" && !m.Deleted }

func (s *Stage) collect(wanted func(*Message) bool) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []Message
	for _, m := range s.messages {
		if wanted(m) {
			found = append(found, *m)
		}
	}
	return found
}

func (s *Stage) waitFor(what string, wanted func(*Message) bool) (found Message) {
	s.T.Helper()
	s.Expect(what, func() bool {
		i := slices.IndexFunc(s.messages, wanted)
		if i >= 0 {
			found = *s.messages[i]
		}
		return i >= 0
	})
	return found
}

// Show records a message, as a reply to cause if that is not nil. It needs the lock.
func (s *Stage) Show(m Message, cause *Act) {
	m.Seq, m.At, m.cause = len(s.messages)+1, time.Now(), cause
	s.messages = append(s.messages, &m)
}

// Find returns a message that was not deleted, or nil. It needs the lock.
func (s *Stage) Find(ref card.Ref) *Message {
	for _, m := range slices.Backward(s.messages) {
		if m.Ref.Is(ref) && !m.Deleted {
			return m
		}
	}
	return nil
}

// Redraw edits a message that Find returned. It needs the lock.
func (s *Stage) Redraw(m *Message, view View) {
	view.At = time.Now()
	m.History = append(slices.Clip(m.History), m.View)
	m.View = view
}

// Violate records a broken rule. It needs the lock.
func (s *Stage) Violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

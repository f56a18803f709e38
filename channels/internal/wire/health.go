package wire

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"sayso/channels/card"
)

// Health keeps a driver's [card.Status] and logs each change once.
type Health struct {
	log *slog.Logger

	mu       sync.Mutex
	status   card.Status
	warnings map[string]time.Time // when each lapses
}

// NewHealth returns the health of a driver that has not connected yet. The log may be nil.
func NewHealth(service string, log *slog.Logger) *Health {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &Health{log: log.With("channel", service), warnings: map[string]time.Time{}}
}

// Status returns the present state.
func (h *Health) Status() card.Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dropLapsed()
	status := h.status
	status.Warnings = slices.Sorted(maps.Keys(h.warnings))
	return status
}

// Identify records whose the tokens are.
func (h *Health) Identify(account card.Account) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.status.Account = account
}

// Up records that events can arrive.
func (h *Health) Up() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.status.Connected {
		h.log.Info("chat connected", "bot", h.status.Account.Name)
	}
	h.status = card.Status{Connected: true, Account: h.status.Account}
}

// Down records why events cannot arrive.
func (h *Health) Down(err *card.Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fatal := err.Failure == card.Permanent
	if h.status.Problem == "" || fatal && h.status.Problem != err.Message {
		h.log.Warn("chat not connected", "cause", err.Message)
	}
	h.status = card.Status{Account: h.status.Account, Problem: err.Message, Fatal: fatal}
}

// Stopped records that nothing listens any more.
func (h *Health) Stopped() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.status.Connected = false
}

// Warn shows a warning for a while. A period of zero withdraws it.
func (h *Health) Warn(warning string, period time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.dropLapsed()
	if _, shown := h.warnings[warning]; !shown && period > 0 {
		h.log.Warn(warning)
	}
	h.warnings[warning] = time.Now().Add(period)
}

func (h *Health) dropLapsed() {
	now := time.Now()
	maps.DeleteFunc(h.warnings, func(_ string, until time.Time) bool { return !until.After(now) })
}

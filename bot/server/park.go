package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"sayso/approvals"
	"sayso/bot/api"
)

// mostHeld is how many waits net/http holds, at some 70 KB each in stacks and buffers. Any more
// that come over a Unix socket are parked: taken from it, and kept with two small goroutines.
const mostHeld = 100

// waits serves [api.Wait] for one caller.
type waits struct {
	gate   *approvals.Gate
	caller approvals.Caller
	held   atomic.Int64
}

type parkableKey struct{}

// parkable is a response whose connection a wait may take over.
type parkable struct {
	http.ResponseWriter
	taken bool
}

func (p *parkable) WriteHeader(status int) {
	if !p.taken {
		p.ResponseWriter.WriteHeader(status)
	}
}

func (p *parkable) Write(body []byte) (int, error) {
	if p.taken {
		return 0, http.ErrHijacked
	}
	return p.ResponseWriter.Write(body)
}

// withParking lets the waits that next serves be parked.
func withParking(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == string(api.Wait) {
			p := &parkable{ResponseWriter: w}
			w, r = p, r.WithContext(context.WithValue(r.Context(), parkableKey{}, p))
		}
		next.ServeHTTP(w, r)
	})
}

func (s *waits) wait(ctx context.Context, w api.Waiter) (approvals.Decision, error) {
	defer s.held.Add(-1)
	if from, local := localPeer(ctx); s.held.Add(1) > mostHeld && local {
		if parked, err := s.park(from.serving, ctx.Value(parkableKey{}).(*parkable), w); parked || err != nil {
			return approvals.Decision{}, err
		}
	}
	return s.gate.Wait(ctx, s.caller, w.ID, w.Secret, time.Duration(w.Seconds)*time.Second)
}

// parkedWait is a wait that has left net/http.
type parkedWait struct {
	*waits
	*approvals.Attendance
	waiter api.Waiter
	conn   net.Conn
	began  time.Time
	due    *time.Timer
}

// park reports whether it has taken the connection over, to answer on it until ctx ends.
func (s *waits) park(ctx context.Context, response *parkable, w api.Waiter) (bool, error) {
	attendance, err := s.gate.Attend(ctx, s.caller, w.ID)
	if attendance == nil {
		return false, err
	}
	conn, _, err := http.NewResponseController(response.ResponseWriter).Hijack()
	if err != nil {
		attendance.Leave(false)
		return false, err
	}
	response.taken = true
	limit := attendance.Left
	if w.Seconds > 0 {
		limit = min(limit, time.Duration(w.Seconds)*time.Second)
	}
	p := &parkedWait{s, attendance, w, conn, time.Now(), time.NewTimer(limit)}
	ctx, hangUp := context.WithCancel(ctx)
	go func() {
		defer hangUp()
		_, _ = conn.Read(make([]byte, 1)) // a waiter sends nothing more, so this returns when either side closes
	}()
	go p.sleep(ctx)
	return true, nil
}

func (p *parkedWait) sleep(ctx context.Context) {
	select {
	case <-p.Changed:
		if p.stillWaiting(ctx) {
			go p.sleep(ctx) // reading the request has grown this goroutine's stack
			return
		}
	case <-p.due.C:
	case <-ctx.Done():
	}
	p.due.Stop()
	p.Leave(ctx.Err() == nil && p.answer(ctx))
	_ = p.conn.Close()
}

func (p *parkedWait) stillWaiting(ctx context.Context) bool {
	r, err := p.gate.Request(ctx, p.waiter.ID)
	return err == nil && r.Outcome == approvals.Waiting
}

// answer leaves the rest of the wait to the gate, and reports whether that gave a final decision.
func (p *parkedWait) answer(ctx context.Context) (final bool) {
	var patience time.Duration
	if p.waiter.Seconds > 0 {
		patience = max(time.Duration(p.waiter.Seconds)*time.Second-time.Since(p.began), time.Nanosecond)
	}
	d, err := p.gate.Wait(ctx, p.caller, p.waiter.ID, p.waiter.Secret, patience)
	if err != nil {
		lastReply(p.conn, statusOf(err), api.Error{Message: err.Error()})
		return false
	}
	lastReply(p.conn, http.StatusOK, d)
	return d.Outcome != approvals.Waiting
}

func lastReply(conn net.Conn, status int, body any) {
	encoded, _ := json.Marshal(body) // a decision and an error always encode
	response := http.Response{
		StatusCode: status, ProtoMajor: 1, Close: true, Header: http.Header{"Content-Type": {"application/json"}},
		ContentLength: int64(len(encoded)), Body: io.NopCloser(bytes.NewReader(encoded)),
	}
	_ = response.Write(conn) // the client has hung up
}

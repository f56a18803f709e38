package server

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"sayso/approvals"
	"sayso/approvals/action"
	"sayso/approvals/kv"
	"sayso/bot/api"
	"sayso/bot/client"
	"sayso/storage/storagetest"
)

// crowd is a server that holds as many waits as it will, so that it parks the next.
type crowd struct {
	*approvals.Gate
	t      *testing.T
	socket client.Socket
	stop   func()
	// parked is signalled as each wait's handler returns.
	parked chan struct{}
}

func newCrowd(t *testing.T, timeout time.Duration) *crowd {
	dir, err := os.MkdirTemp("", "sayso") // t.TempDir is too long for a socket
	c := &crowd{t: t, socket: client.Socket(filepath.Join(dir, "s")), parked: make(chan struct{}, 8)}
	c.must(err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c.Gate, err = approvals.New(t.Context(), storagetest.New(t), approvals.Options{})
	c.must(err)
	c.Observe(screen{})
	c.must(c.Configure(t.Context(), approvals.Policy{Timeout: timeout}))

	full, mux := &waits{gate: c.Gate}, NewMux()
	full.held.Store(mostHeld)
	Handle(mux, api.Wait, func(ctx context.Context, w api.Waiter) (approvals.Decision, error) {
		defer func() { c.parked <- struct{}{} }()
		return full.wait(ctx, w)
	})
	listener, err := ListenUnix(string(c.socket))
	c.must(err)
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { _ = Serve(ctx, listener, withParking(mux)) })
	c.stop = func() { cancel(); serving.Wait() }
	t.Cleanup(c.stop)
	return c
}

type screen struct{}

func (screen) Reach(kv.Tx, approvals.Request) ([]approvals.Delivery, error) {
	return []approvals.Delivery{{Channel: approvals.Web, Done: true}}, nil
}
func (screen) RequestChanged(kv.Tx, approvals.Request, approvals.Step) error { return nil }
func (screen) Logged(kv.Tx, approvals.Entry) error                           { return nil }
func (screen) TaskEnded(kv.Tx, approvals.TaskEnd) error                      { return nil }

func (c *crowd) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *crowd) ask() string {
	d, err := c.Submit(c.t.Context(), approvals.Caller{}, approvals.Submission{Action: action.Action{Kind: action.Confirm, Text: "Ship it?"}})
	c.must(err)
	return d.ID
}

// wait returns once the wait is parked. Its outcome is empty if the call fails.
func (c *crowd) wait(w api.Waiter) <-chan approvals.Outcome {
	heard := make(chan approvals.Outcome, 1)
	go func() {
		d, _ := client.Call(c.t.Context(), c.socket, api.Wait, w)
		heard <- d.Outcome
	}()
	<-c.parked
	return heard
}

func TestOneOfTwoParkedWaitersGetsTheYes(t *testing.T) {
	c := newCrowd(t, time.Hour)
	id := c.ask()
	first, second := c.wait(api.Waiter{ID: id, Secret: "a"}), c.wait(api.Waiter{ID: id, Secret: "b"})
	c.must(c.Deliver(t.Context(), id, approvals.Delivery{Channel: approvals.Slack, Done: true})) // a change that settles nothing
	_, err := c.Answer(t.Context(), approvals.Reply{Request: id, By: approvals.Person{Channel: approvals.Web}, Answer: approvals.Once})
	c.must(err)
	a, b := <-first, <-second
	if a.Permits() == b.Permits() || a == approvals.Waiting || b == approvals.Waiting {
		t.Errorf("they heard %q and %q", a, b)
	}
}

func TestAParkedWaitEndsWithItsPatienceItsDeadlineOrTheServer(t *testing.T) {
	patient, hurried := newCrowd(t, time.Hour), newCrowd(t, time.Second)
	brief, endless := patient.wait(api.Waiter{ID: patient.ask(), Seconds: 1}), patient.wait(api.Waiter{ID: patient.ask()})
	if got := <-hurried.wait(api.Waiter{ID: hurried.ask()}); got != approvals.TimedOut {
		t.Errorf("at the deadline it heard %q", got)
	}
	if got := <-brief; got != approvals.Waiting {
		t.Errorf("after its second it heard %q", got)
	}
	patient.stop()
	if got := <-endless; got != "" {
		t.Errorf("from a server that has stopped it heard %q", got)
	}
}

func TestAWaitForAnUnknownRequestIsNotParked(t *testing.T) {
	c := newCrowd(t, time.Hour)
	if _, err := client.Call(t.Context(), c.socket, api.Wait, api.Waiter{ID: "nothing"}); err == nil || err.Error() != approvals.ErrUnknownRequest.Error() {
		t.Errorf("got %v", err)
	}
}

func TestAParkedWaiterThatHangsUpIsNoticed(t *testing.T) {
	c := newCrowd(t, time.Hour)
	conn, err := net.Dial("unix", string(c.socket))
	c.must(err)
	defer conn.Close()
	body := fmt.Sprintf(`{"id":%q}`, c.ask())
	fmt.Fprintf(conn, "POST %s HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s", api.Wait, len(body), body)
	<-c.parked
	c.must(conn.(*net.UnixConn).CloseWrite())
	c.must(conn.SetDeadline(time.Now().Add(time.Minute)))
	if reply, err := io.ReadAll(conn); err != nil || len(reply) > 0 {
		t.Errorf("the server did not just close: %q, %v", reply, err)
	}
}

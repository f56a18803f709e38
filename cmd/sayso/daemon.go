package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"sayso/approvals"
	"sayso/bot/api"
	"sayso/bot/client"
	"sayso/bot/client/remote"
	"sayso/bot/paths"
	"sayso/channels/card"
)

// adminLimit bounds a call that waits for nobody.
const adminLimit = 30 * time.Second

// agentClient connects with the right to ask.
func agentClient() (*client.Client, error) { return remote.Client() }

// admin makes a call with the right to administer.
func admin[In, Out any](ctx context.Context, call api.Call[In, Out], in In) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, adminLimit)
	defer cancel()
	return adminWait(ctx, call, in)
}

// adminWait is admin for a call that may take any time.
func adminWait[In, Out any](ctx context.Context, call api.Call[In, Out], in In) (out Out, err error) {
	p, err := paths.Find()
	if err != nil {
		return out, err
	}
	out, err = client.Call(ctx, client.Socket(p.AdminSocket()), call, in)
	if errors.Is(err, client.ErrNotRunning) {
		if login, loggedOut := remote.Load(p); loggedOut == nil {
			err = fmt.Errorf("this machine is logged in to %s, where it can only ask; run this command on that server, or use the chat", login.URL)
		}
	}
	return out, err
}

// change makes a call that may need an approver's yes, and waits for that. It returns nil once the
// change is made.
func change[In any](ctx context.Context, call api.Call[In, approvals.Decision], in In) error {
	d, err := admin(ctx, call, in)
	if err != nil {
		return err
	}
	return confirmed(ctx, d)
}

// confirmed waits until a proposed change is settled, and returns nil if it was made.
func confirmed(ctx context.Context, d approvals.Decision) error {
	if d.Outcome == approvals.Waiting {
		ref := api.Ref{ID: d.ID}
		done := showWaiting("this lets agents do more, so it needs an approver's yes", d)
		var err error
		d, err = adminWait(ctx, api.AwaitChange, ref)
		done()
		if ctx.Err() != nil {
			d, err = admin(context.WithoutCancel(ctx), api.WithdrawChange, ref)
		}
		if err != nil {
			return err
		}
	}
	if d.Outcome.Permits() {
		return nil
	}
	why := strings.ReplaceAll(string(d.Outcome), "_", " ")
	if d.Reason != "" {
		why += " (" + d.Reason + ")"
	}
	fmt.Fprintln(os.Stderr, "sayso: nothing was changed:", card.VisibleLine(why))
	return exitStatus(exitDenied)
}

// showWaiting says where a card went. On a terminal it counts down until done is called.
func showWaiting(why string, d approvals.Decision) (done func()) {
	sent := fmt.Sprintf("sayso: %s; the card went to %s", why, strings.Join(d.Channels, " and "))
	if !isTerminal(os.Stderr) {
		sent += fmt.Sprintf("; %s left", timeLeft(d)())
	}
	fmt.Fprintln(os.Stderr, sent)
	return countDown(d)
}

func timeLeft(d approvals.Decision) func() approvals.Duration {
	deadline := time.Now().Add(d.TimeLeft())
	return func() approvals.Duration { return approvals.Duration(max(time.Until(deadline), 0).Round(time.Second)) }
}

// countDown shows the time left on a terminal, until done is called.
func countDown(d approvals.Decision) (done func()) {
	if !isTerminal(os.Stderr) {
		return func() {}
	}
	left := timeLeft(d)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(time.Second); ; {
			fmt.Fprintf(os.Stderr, "\r%-20s", left().String()+" left")
			select {
			case <-tick:
			case <-stop:
				fmt.Fprintf(os.Stderr, "\r%20s\r", "")
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}

package faults

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"sayso/approvals/action"
	"sayso/bot/api"
	"sayso/bot/bottest"
	"sayso/channels/chattest"
	"sayso/channels/chattest/fakes"
)

func limit(t *testing.T, p *bottest.Process, resource int, to uint64) {
	t.Helper()
	must(t, unix.Prlimit(p.PID(), resource, &unix.Rlimit{Cur: to, Max: unix.RLIM_INFINITY}, nil))
}

// A limit on file size fails the daemon's writes as a full disk does: all of them, or those past a point.
func TestPromisesHoldOnAFullDiskAndTheChatHearsOfIt(t *testing.T) {
	t.Parallel()
	for _, name := range fakes.Names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, name)
			daemon := w.lone()
			w.recovers()
			limit(t, daemon, unix.RLIMIT_FSIZE, uint64(dice(0).IntN(8)*os.Getpagesize()))
			w.chat.Wait(chattest.Says("sayso has a fault", "disk is full"))

			w.desk.Write("build/out", "")
			w.desk.Run("run", "--", "rm", "-rf", "build").Want(77, "did not run", "disk is full")
			w.desk.Run("run", "--", "echo", "ordinary work goes on").Want(0, "ordinary work goes on")
			if !w.desk.Exists("build/out") {
				t.Error("a denied command ran")
			}

			limit(t, daemon, unix.RLIMIT_FSIZE, unix.RLIM_INFINITY)
			w.recovers()
			w.rest()
			w.audit(w.desk)
			w.desk.Run("log", "--search", "goes on").Want(0, "ordinary work goes on")
			daemon.Kill()
			verifyFile(t, w.desk.Paths.Database())
		})
	}
}

// repeated is a text without end.
type repeated struct {
	text string
	at   int
}

func (r *repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i], r.at = r.text[r.at], (r.at+1)%len(r.text)
	}
	return len(p), nil
}

func kilobytes(t *testing.T, p *bottest.Process, field string) uint64 {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	must(t, err)
	n, err := strconv.ParseUint(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64)
	must(t, err)
	return n
}

func TestInputPastTheLimitsIsRefusedUnderAMemoryCap(t *testing.T) {
	const memoryCap = 768 << 20
	box := bottest.New(t)
	daemon := box.Serve()
	limit(t, daemon, unix.RLIMIT_DATA, kilobytes(t, daemon, "VmData")<<10+memoryCap)
	socket := &http.Client{Timeout: bottest.Patience, Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", box.Paths.AgentSocket())
	}}}
	const shell, nearlyAll = `{"action":{"kind":"shell","command":"`, api.MaxBody - 1000
	var senders sync.WaitGroup
	for _, c := range []struct {
		path, head, filler string
		times              int
		tail, want         string
	}{
		{string(api.Submit), shell, "x", action.MaxSize + 1, `"}}`, "8 MiB limit"},
		{string(api.Submit), shell, "x", nearlyAll, `"}}`, "8 MiB limit"},
		{string(api.Submit), shell, "x", 1 << 40, `"}}`, "8 MiB limit"},
		{string(api.Submit), shell, "$(", 1 << 20, `"}}`, "limit.nesting"},
		{string(api.Submit), shell + `ls"},"seen":{"findings":[{"calls":[]},`, "0,", nearlyAll / 2, `0]}}`, "parts"},
		{string(api.Submit), shell + `ls"},"seen":{"calls":[`, "[],", nearlyAll / 3, `[]]}}`, "parts"},
		{string(api.Submit), `{"action":{"kind":"edit","changes":[`, "{},", nearlyAll / 3, `{}]}}`, "parts"},
		{string(api.Submit), `{"action":`, "[", nearlyAll, "", "max depth"},
		{string(api.Backfill), `{"entries":[`, "{},", nearlyAll / 3, `{}]}`, "parts"},
	} {
		for range 2 {
			senders.Go(func() {
				filler := io.LimitReader(&repeated{text: c.filler}, int64(c.times*len(c.filler)))
				reply, err := socket.Post("http://sayso"+c.path, "application/json", io.MultiReader(strings.NewReader(c.head), filler, strings.NewReader(c.tail)))
				if err != nil {
					// The daemon hangs up on a sender that does not stop, which may then miss the answer.
					if c.times <= api.MaxBody {
						t.Errorf("%s%s...: %v", c.head, c.filler, err)
					}
					return
				}
				defer reply.Body.Close()
				if text, _ := io.ReadAll(reply.Body); !strings.Contains(string(text), c.want) {
					t.Errorf("%s%s... gave %d %.300s, want %q", c.head, c.filler, reply.StatusCode, text, c.want)
				}
			})
		}
	}
	senders.Wait()
	t.Logf("the daemon's memory peaked at %d MB", kilobytes(t, daemon, "VmHWM")>>10)
	box.Run("run", "--", "true").Want(0)

	hook := box.Command("sayso-hook", "claude")
	hook.Stdin = io.MultiReader(strings.NewReader(`{"tool_input":{"command":"`), &repeated{text: "x"})
	endless := box.Launch(hook)
	limit(t, endless, unix.RLIMIT_DATA, memoryCap)
	endless.Wait().Want(2, "8 MiB limit")
}

package agents

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Most hooks are done before watchAfter, and so never pay for watching.
	watchAfter = 20 * time.Millisecond
	watchEvery = 250 * time.Millisecond
)

// untilAgentLeaves returns a context that ends when the agent dies or gives up on the hook.
// A killed agent leaves its hooks running, and their cards would stay up.
func untilAgentLeaves() (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	parent := os.Getppid()
	timer := time.AfterFunc(watchAfter, func() {
		defer cancel()
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
		defer signal.Stop(signals)
		for os.Getppid() == parent && !hungUp(syscall.Stdout) {
			select {
			case <-ctx.Done():
				return
			case <-signals:
				return
			case <-time.After(watchEvery):
			}
		}
	})
	return ctx, func() {
		timer.Stop()
		cancel()
	}
}

// hungUp reports whether nobody reads from fd any more. That gives away a dead agent even when
// the hook's parent is a shell that lives on.
func hungUp(fd int) bool {
	polled := []unix.PollFd{{Fd: int32(fd)}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
}

package process

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// RunAttached runs a program as a shell would: with this process's streams, terminal and process
// group. It returns the exit status. When ctx ends, so do the program and all that it started.
// It reaps every child of this process, which must therefore start no others meanwhile.
func RunAttached(ctx context.Context, argv, env []string) int {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(signals)

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	if err := adopt(cmd); err != nil {
		return StartFailure(err)
	}
	if err := cmd.Start(); err != nil {
		return StartFailure(err)
	}
	exited, childless := make(chan int, 1), make(chan struct{})
	go reap(cmd.Process.Pid, exited, childless)
	for {
		select {
		case code := <-exited:
			return code
		case <-ctx.Done():
			endTree(childless, nil)
			return <-exited
		case sig := <-signals:
			if sig == syscall.SIGTERM || sig == syscall.SIGHUP || !inForeground() {
				_ = cmd.Process.Signal(sig) // it may have just exited
			}
		}
	}
}

// inForeground reports whether a terminal sends its Ctrl-C to the program too.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer tty.Close()
	group, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && group == syscall.Getpgrp()
}

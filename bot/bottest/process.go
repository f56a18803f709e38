package bottest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a running program. It is killed when the test ends, and its output is shown if the test failed.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	keyboard       io.Writer
	stdout, stderr output
	exited         chan struct{}
}

// Launch starts a prepared command.
func (b *Box) Launch(cmd *exec.Cmd) *Process {
	b.t.Helper()
	p := &Process{t: b.t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.stdout, &p.stderr, time.Second
	if err := cmd.Start(); err != nil {
		b.t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // the result is in ProcessState
	}()
	b.t.Cleanup(func() {
		p.Kill()
		if b.t.Failed() {
			b.t.Logf("%.200q printed:\n%.4000s%.4000s", cmd.Args[1:], p.stdout.String(), p.stderr.String())
		}
	})
	return p
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited reports whether it has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Signal sends a signal, unless it has ended.
func (p *Process) Signal(sig os.Signal) { _ = p.cmd.Process.Signal(sig) }

// Kill is kill -9, and returns once it has ended.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Type sends a line to a daemon's terminal.
func (p *Process) Type(line string) {
	p.t.Helper()
	if _, err := fmt.Fprintln(p.keyboard, line); err != nil {
		p.t.Fatal(err)
	}
}

// Output is all that it has printed so far: standard output, and then standard error.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// WaitFor returns once it has printed the text.
func (p *Process) WaitFor(text string) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("%s prints %q", p.cmd.Args[1], text), func() bool { return strings.Contains(p.Output(), text) })
}

// Wait returns its result once it has ended.
func (p *Process) Wait() Result {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Fatalf("%.200q has not ended after %s", p.cmd.Args[1:], Patience)
	}
	return Result{p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String(), p.t, p.cmd.Args[1:]}
}

// Result is how a program ended.
type Result struct {
	Exit           int
	Stdout, Stderr string

	t    testing.TB
	args []string
}

// Want fails the test unless the exit status is as given and the output holds each text.
func (r Result) Want(exit int, texts ...string) Result {
	r.t.Helper()
	if r.Exit != exit {
		r.t.Fatalf("%.200q exited with %d, want %d", r.args, r.Exit, exit)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Fatalf("%.200q did not print %q", r.args, text)
		}
	}
	return r
}

// Lines decodes standard output as JSON Lines.
func Lines[T any](r Result) []T {
	r.t.Helper()
	var items []T
	for line := range strings.Lines(r.Stdout) {
		var item T
		if err := json.Unmarshal([]byte(line), &item); err != nil {
			r.t.Fatalf("%q printed %q: %v", r.args, line, err)
		}
		items = append(items, item)
	}
	return items
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

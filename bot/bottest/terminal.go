package bottest

import (
	"io"
	"os"
	"strings"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Terminal is a program that has a terminal of its own. All that it prints is its standard output.
type Terminal struct {
	*Process
	// read is how much of the output Expect has gone past.
	read int
}

// OnTerminal starts sayso as a person does.
func (b *Box) OnTerminal(args ...string) *Terminal {
	b.t.Helper()
	cmd := b.Command("sayso", args...)
	cmd.Env = append([]string{"TERM=xterm"}, cmd.Env...)
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100})
	if err != nil {
		b.t.Fatal(err)
	}
	p := &Process{t: b.t, cmd: cmd, keyboard: screen, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_, _ = io.Copy(&p.stdout, screen) // it fails when the terminal closes
		_ = cmd.Wait()                    // the result is in ProcessState
	}()
	b.t.Cleanup(func() {
		p.Kill()
		_ = screen.Close()
		if b.t.Failed() {
			b.t.Logf("the terminal of %q showed:\n%s", args, p.Output())
		}
	})
	return &Terminal{Process: p}
}

// Expect waits for a text that follows the one expected before.
func (t *Terminal) Expect(text string) {
	t.t.Helper()
	eventually(t.t, "the terminal shows "+text, func() bool {
		ended := t.Exited()
		at := strings.Index(t.Output()[t.read:], text)
		if at >= 0 {
			t.read += at + len(text)
		} else if ended {
			t.t.Fatalf("the program ended before it showed %q", text)
		}
		return at >= 0
	})
}

// Answer types a line once the question is shown.
func (t *Terminal) Answer(question, line string) {
	t.t.Helper()
	t.Expect(question)
	t.Type(line)
}

// AnswerHidden is Answer for a secret. It also waits until the terminal has stopped echoing.
func (t *Terminal) AnswerHidden(question, secret string) {
	t.t.Helper()
	t.Expect(question)
	eventually(t.t, "the terminal hides what is typed", func() bool {
		modes, err := unix.IoctlGetTermios(int(t.keyboard.(*os.File).Fd()), getTermios)
		return err == nil && modes.Lflag&unix.ECHO == 0
	})
	t.Type(secret)
}

package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"sayso/bot/api"
	"sayso/bot/client"
	"sayso/bot/config"
)

// stopLimit is how long a daemon gets to end its jobs and exit.
const stopLimit = time.Minute

type background struct{ Daemon }

// Background returns the runner that needs no service manager. Nothing restarts its daemon.
func Background(d Daemon) Runner { return background{d} }

func (b background) pidFile() string { return filepath.Join(b.Paths.State, "background.pid") }

// pid is 0 unless the daemon that answers is the one that Start started. A saved id alone could by
// now be another program's.
func (b background) pid(ctx context.Context) int {
	saved, err := os.ReadFile(b.pidFile())
	if err != nil {
		return 0
	}
	status, err := client.Call(ctx, client.Socket(b.Paths.AdminSocket()), api.GetStatus, api.None{})
	if err != nil || strconv.Itoa(status.PID) != string(saved) {
		return 0
	}
	return status.PID
}

func (b background) Running(ctx context.Context) bool { return b.pid(ctx) != 0 }

func (b background) Current() bool { return true }

func (b background) Start(ctx context.Context) error {
	if err := errors.Join(b.Stop(ctx), os.MkdirAll(b.Paths.State, 0o700)); err != nil {
		return err
	}
	_ = os.Rename(b.logFile(), b.logFile()+".old") // there is none at first
	log, err := os.OpenFile(b.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(b.Program, b.argv()[1:]...)
	cmd.Env = config.ChildEnv(b.Env)
	for _, v := range b.variables() {
		cmd.Env = append(cmd.Env, v.name+"="+v.value)
	}
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := os.WriteFile(b.pidFile(), []byte(strconv.Itoa(cmd.Process.Pid)), 0o600); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	return b.awaitStart(ctx, cmd)
}

// awaitStart gives the last words of a daemon that ends before it answers.
func (b background) awaitStart(ctx context.Context, cmd *exec.Cmd) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for !b.Running(ctx) {
		select {
		case err := <-ended:
			said, _ := os.ReadFile(b.logFile()) // the exit status is then all that is known
			lines := strings.Split(strings.TrimSpace(string(said)), "\n")
			return errors.New(cmp.Or(strings.TrimPrefix(lines[len(lines)-1], "sayso: "), fmt.Sprint(err)))
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

func (b background) Stop(ctx context.Context) error {
	pid := b.pid(ctx)
	if pid == 0 {
		return nil
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	// The sockets close before the daemon lets go of its folder.
	if err := awaitEnd(ctx, b.folderIsLocked); err != nil {
		return err
	}
	return os.Remove(b.pidFile())
}

func (b background) folderIsLocked(context.Context) bool {
	lock, err := os.Open(b.Paths.Lock())
	if err != nil {
		return false
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

func (b background) Manual() Manual {
	return Manual{
		Name:     "a background process",
		Logs:     b.tailCommand(),
		Lifetime: "After a reboot, run `sayso setup` again, or start `sayso serve` your own way.",
	}
}

func (d Daemon) tailCommand() string {
	return "tail '" + strings.ReplaceAll(d.logFile(), "'", `'\''`) + "'"
}

func awaitEnd(ctx context.Context, running func(context.Context) bool) error {
	for giveUp := time.Now().Add(stopLimit); running(ctx) && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			return fmt.Errorf("the daemon has not stopped after %s; end it, and try again", stopLimit)
		}
	}
	return ctx.Err()
}

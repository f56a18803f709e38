// Package bot is the daemon: it joins the gate, its store, the channels and the scheduler, and
// serves the API. Each part is wired in a file of its own.
package bot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"sayso/approvals"
	"sayso/approvals/kv"
	"sayso/bot/api"
	"sayso/bot/config"
	"sayso/bot/metrics"
	"sayso/bot/paths"
	"sayso/bot/replica"
	"sayso/bot/server"
	"sayso/channels"
	"sayso/scheduler"
)

// Options say where a daemon keeps its files and how it talks to whoever started it.
type Options struct {
	Paths paths.Paths
	// Stdin and Stdout are its terminal, which takes the cards when no chat is configured.
	Stdin  io.Reader
	Stdout io.Writer
	// Scripted says that Stdin was written beforehand, so each line waits for a card to answer.
	Scripted bool
	// ShowInvitation puts the first pairing code on a terminal. Nil means that there is none.
	ShowInvitation func(channels.Invitation)
	Log            *slog.Logger
	// Reload makes it read the config file again.
	Reload <-chan os.Signal
	// ShowSignIn, if not nil, is given a link to the review page when no chat is configured. The link
	// can approve, so it must go only to a terminal.
	ShowSignIn func(link string, life time.Duration)
}

// task is a part of the daemon that runs until ctx ends. An error ends the daemon.
type task func(ctx context.Context) error

type daemon struct {
	Options
	started time.Time
	config  atomic.Pointer[config.Config]
	gate    *approvals.Gate
	hub     *channels.Hub
	admin   *http.ServeMux
	jobs    *scheduler.Scheduler

	// hasChat is set when Telegram or Slack takes the cards.
	hasChat bool

	// store is for all; leaderStore refuses updates once this daemon is no longer the leader.
	store       database
	leaderStore kv.Store
	// replica is nil for a daemon with a file of its own.
	replica *replica.Replica
	metrics *metrics.Metrics

	// What the parts add as they are wired.
	tasks       []task // run on every replica
	leaderTasks []task // run on one replica at a time, and may be started again
	onReload    []func(context.Context, config.Config) error
	onStatus    []func(context.Context, *api.Status) error
	onEntry     []func(approvals.Entry)
	onFault     []func(error)

	// configTrouble is why the last reload failed; nil if it did not.
	configTrouble atomic.Pointer[string]
}

// Serve runs the daemon until ctx ends.
func Serve(ctx context.Context, opts Options) (err error) {
	paceCollector()
	cfg, err := config.Load(opts.Paths.ConfigFile())
	if err != nil {
		return err
	}
	unlock, err := lockFolder(opts.Paths)
	if err != nil {
		return err
	}
	defer unlock()
	store, err := openStore(ctx, cfg, opts.Paths)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	d := &daemon{Options: opts, started: time.Now(), store: store, leaderStore: store}
	d.config.Store(&cfg)
	if err := d.wire(ctx); err != nil {
		return err
	}
	return d.run(ctx)
}

// wire joins the parts. Nothing runs until they all are there.
func (d *daemon) wire(ctx context.Context) error {
	for _, part := range []func(context.Context) error{
		d.wireStore,
		d.wireGate,
		d.wireReplicas,
		d.wireMonitor,
		d.wireStatus,
		d.wireBackup,
		d.wireChats,
		d.wireListen,
		d.wireJobs,
		d.wireWeb,
		// The parts above hear of a changed config file, and the sockets open once it is in force.
		d.wireConfig,
		d.wireSockets,
	} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *daemon) wireGate(ctx context.Context) (err error) {
	logged := &rate.Sometimes{Interval: 10 * time.Second} // the log may be on the disk that is full
	d.gate, err = approvals.New(ctx, d.store, approvals.Options{
		OnEntry: func(e approvals.Entry) {
			for _, hear := range d.onEntry {
				hear(e)
			}
		},
		OnFault: func(err error) {
			logged.Do(func() { d.Log.Error("cannot store; requests are denied until this is fixed", "error", err) })
			for _, hear := range d.onFault {
				hear(err)
			}
		},
	})
	if err != nil {
		return err
	}
	d.admin = server.Admin(d.gate)
	d.tasks = append(d.tasks, d.gate.Run)
	return nil
}

func (d *daemon) wireSockets(context.Context) error {
	for path, handler := range map[string]http.Handler{
		d.Paths.AgentSocket(): server.Ask(d.gate, approvals.Caller{}),
		d.Paths.AdminSocket(): d.admin,
	} {
		listener, err := server.ListenUnix(path)
		if err != nil {
			return err
		}
		d.tasks = append(d.tasks, func(ctx context.Context) error { return server.Serve(ctx, listener, handler) })
	}
	return nil
}

func (d *daemon) run(ctx context.Context) error {
	d.Log.Info("sayso is running", "version", Version(), "socket", d.Paths.AgentSocket())
	err := runAll(ctx, d.tasks)
	// Checks that were answered while the gate was stopping are still to be logged.
	return errors.Join(err, d.gate.Flush(context.WithoutCancel(ctx)))
}

// runAll runs the tasks until ctx ends or one fails.
func runAll(ctx context.Context, tasks []task) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, run := range tasks {
		group.Go(func() error {
			if err := run(ctx); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}

var errRunning = errors.New("another sayso daemon is already running")

// lockFolder makes this the only daemon on the state folder, and closes that folder to other users.
func lockFolder(p paths.Paths) (unlock func(), err error) {
	if err := errors.Join(os.MkdirAll(p.State, 0o700), os.Chmod(p.State, 0o700)); err != nil {
		return nil, fmt.Errorf("cannot use the state folder; set SAYSO_HOME to a folder of your own: %w", err)
	}
	f, err := os.OpenFile(p.Lock(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("%w on %s; use that one (`sayso status`), stop it, or give this one its own SAYSO_HOME", errRunning, p.State)
	}
	return func() { _ = f.Close() }, nil
}

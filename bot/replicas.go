package bot

import (
	"context"
	"os"
	"time"

	"sayso/bot/api"
	"sayso/bot/replica"
)

// wireReplicas decides who runs the leader's tasks. A daemon with a file of its own always leads.
func (d *daemon) wireReplicas(ctx context.Context) (err error) {
	if d.config.Load().Storage == "" {
		d.leaderTasks = append(d.leaderTasks, func(ctx context.Context) error { return d.gate.Adopt(ctx, d.alive) })
		d.tasks = append(d.tasks, d.lead)
		return nil
	}
	host, _ := os.Hostname() // only shown
	self := func() replica.Member {
		return replica.Member{Instance: d.gate.Instance(), Host: host, Version: Version(), Started: d.started, Config: d.config.Load().Digest()}
	}
	if d.replica, err = replica.Join(ctx, d.store, self, d.Log); err != nil {
		return err
	}
	d.leaderStore = d.replica.Fenced()
	d.leaderTasks = append(d.leaderTasks, d.adoptWaiters)
	d.tasks = append(d.tasks, func(ctx context.Context) error { return d.replica.Run(ctx, d.lead) })
	d.onStatus = append(d.onStatus, d.replicaStatus)
	return nil
}

func (d *daemon) lead(ctx context.Context) error { return runAll(ctx, d.leaderTasks) }

// alive reports whether another gate instance still runs.
func (d *daemon) alive(instance string) bool { return d.replica != nil && d.replica.Alive(instance) }

// adoptWaiters looks after the requests of lost replicas.
func (d *daemon) adoptWaiters(ctx context.Context) error {
	for tick := time.Tick(replica.LeaseLife); ; {
		_ = d.gate.Adopt(ctx, d.alive) // tried again in a moment
		select {
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
}

func (d *daemon) replicaStatus(_ context.Context, s *api.Status) error {
	configs := map[string]bool{}
	for _, m := range d.replica.Members() {
		configs[m.Config] = true
		s.Replicas = append(s.Replicas, api.Replica{
			Host: m.Host, Version: m.Version, Started: m.Started, Leader: m.Leader, Self: m.Instance == d.gate.Instance(),
		})
	}
	if len(configs) > 1 {
		s.Warnings = append(s.Warnings, "the replicas have different config files, and each judges by its own; give them all the same one, and reload them")
	}
	return nil
}

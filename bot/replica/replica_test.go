package replica_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"sayso/approvals/kv"
	"sayso/bot/replica"
	"sayso/storage/storagetest"
)

// link is one replica's way to the shared store, which a test can cut.
type link struct {
	kv.Store
	cut atomic.Bool
	// skew is added to the store's clock.
	skew *atomic.Int64
}

type skewedTx struct {
	kv.Tx
	by time.Duration
}

func (tx skewedTx) Now() time.Time { return tx.Tx.Now().Add(tx.by) }

func (l *link) Update(ctx context.Context, fn func(kv.Tx) error) error {
	if l.cut.Load() {
		return errors.New("cut off")
	}
	return l.Store.Update(ctx, func(tx kv.Tx) error { return fn(skewedTx{tx, time.Duration(l.skew.Load())}) })
}

type group struct {
	t     *testing.T
	store kv.Store
	skew  atomic.Int64
}

type member struct {
	*replica.Replica
	link *link
	stop func()
	// working counts its terms in progress, and linger holds a term open past its end.
	working atomic.Int32
	linger  atomic.Int64
}

func simulate(t *testing.T, test func(*group)) {
	synctest.Test(t, func(t *testing.T) { test(&group{t: t, store: storagetest.New(t)}) })
}

func (g *group) join(name string) *member {
	m := &member{link: &link{Store: g.store, skew: &g.skew}}
	var err error
	self := func() replica.Member { return replica.Member{Instance: name} }
	if m.Replica, err = replica.Join(g.t.Context(), m.link, self, slog.New(slog.DiscardHandler)); err != nil {
		g.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(g.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		_ = m.Run(ctx, func(ctx context.Context) error {
			m.working.Add(1)
			defer m.working.Add(-1)
			<-ctx.Done()
			time.Sleep(time.Duration(m.linger.Load()))
			return nil
		})
	})
	m.stop = func() { cancel(); running.Wait() }
	g.t.Cleanup(m.stop)
	pass(100 * time.Millisecond)
	return m
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (m *member) write() error {
	return m.Fenced().Update(context.Background(), func(tx kv.Tx) error { return tx.Put("t", "k", nil) })
}

func (g *group) wantLeader(leader, follower *member) {
	g.t.Helper()
	if leader.working.Load() != 1 || follower.working.Load() != 0 {
		g.t.Fatalf("the leader is in %d terms and the follower in %d", leader.working.Load(), follower.working.Load())
	}
	if err := leader.write(); err != nil || follower.write() == nil {
		g.t.Fatalf("the leader's update gave %v, and the follower's %v", err, follower.write())
	}
}

func TestFirstReplicaLeadsForAsLongAsItIsWell(t *testing.T) {
	simulate(t, func(g *group) {
		a, b := g.join("a"), g.join("b")
		pass(time.Minute)
		g.wantLeader(a, b)
		if members := b.Members(); len(members) != 2 || !members[0].Leader || members[1].Leader {
			g.t.Errorf("the follower sees %+v", members)
		}
	})
}

func TestLeaderThatStopsHandsOverAtOnce(t *testing.T) {
	simulate(t, func(g *group) {
		a, b := g.join("a"), g.join("b")
		a.stop()
		synctest.Wait()
		g.wantLeader(b, a)
	})
}

func TestLeaderThatIsCutOffStopsBeforeAnotherStarts(t *testing.T) {
	simulate(t, func(g *group) {
		a, b := g.join("a"), g.join("b")
		a.link.cut.Store(true)
		for range 70 {
			if pass(100 * time.Millisecond); a.working.Load()+b.working.Load() > 1 {
				g.t.Fatal("both lead")
			}
		}
		if g.wantLeader(b, a); b.Alive("a") {
			g.t.Error("the lost replica counts as alive")
		}
		a.link.cut.Store(false)
		pass(2 * time.Second)
		if g.wantLeader(b, a); !b.Alive("a") {
			g.t.Error("the replica that is back counts as lost")
		}
	})
}

func TestReplacedLeaderThatStillWorksChangesNothing(t *testing.T) {
	simulate(t, func(g *group) {
		a, b := g.join("a"), g.join("b")
		a.linger.Store(int64(time.Minute))
		a.link.cut.Store(true)
		pass(7 * time.Second)
		a.link.cut.Store(false)
		b.stop() // even a vacant lease is not the old term's
		pass(2 * time.Second)
		if err := a.write(); a.working.Load() != 1 || !errors.Is(err, replica.ErrNotLeader) {
			g.t.Fatalf("in %d terms, its update gave %v", a.working.Load(), err)
		}
		a.linger.Store(0)
		pass(time.Minute)
		g.wantLeader(a, b)
	})
}

func TestDeadLeaderIsReplacedWithinTenSecondsHoweverTheClockJumps(t *testing.T) {
	for _, jump := range []time.Duration{time.Hour, -time.Hour, -3 * time.Second} {
		simulate(t, func(g *group) {
			a, b := g.join("a"), g.join("b")
			a.link.cut.Store(true)
			g.skew.Store(int64(jump))
			pass(10 * time.Second)
			g.wantLeader(b, a)
		})
	}
}

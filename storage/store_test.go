package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sayso/approvals/kv"
	"sayso/storage/storagetest"
)

const counters kv.Table[int] = "counters"

// eachStore runs a test with two handles on one empty store: on PostgreSQL, two replicas.
func eachStore(t *testing.T, test func(t *testing.T, a, b kv.Store)) {
	t.Run("bbolt", func(t *testing.T) {
		store := storagetest.Bolt(t)
		test(t, store, store)
	})
	t.Run("postgres", func(t *testing.T) {
		address := storagetest.URL(t)
		test(t, storagetest.Postgres(t, address), storagetest.Postgres(t, address))
	})
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func increment(tx kv.Tx) error {
	n, _, err := counters.Get(tx, "n")
	if err != nil {
		return err
	}
	return counters.Put(tx, "n", n+1)
}

func count(t *testing.T, s kv.Store) int {
	t.Helper()
	n, err := kv.Read(t.Context(), s, func(tx kv.Tx) (int, error) {
		n, _, err := counters.Get(tx, "n")
		return n, err
	})
	must(t, err)
	return n
}

func scan(tx kv.Tx, table string, r kv.Range) (rows []string, err error) {
	err = tx.Scan(table, r, func(key string, value []byte) (bool, error) {
		rows = append(rows, key+"="+string(value))
		return true, nil
	})
	return rows, err
}

func await(t *testing.T, what string, c <-chan struct{}) {
	t.Helper()
	select {
	case <-c:
	case <-time.After(30 * time.Second):
		t.Fatalf("waited in vain until %s", what)
	}
}

// model is what a table should hold.
type model map[string]string

func (m model) scan(r kv.Range) (rows []string) {
	keys := slices.Sorted(maps.Keys(m))
	if r.Reverse {
		slices.Reverse(keys)
	}
	for _, key := range keys {
		if strings.HasPrefix(key, r.Prefix) && key >= r.From && (r.To == "" || key < r.To) && (r.Limit == 0 || len(rows) < r.Limit) {
			rows = append(rows, key+"="+m[key])
		}
	}
	return rows
}

func awkward(least int) *rapid.Generator[string] {
	letters := rapid.SliceOfN(rapid.SampledFrom([]byte("\x00\x01a/'\xff")), least, 3)
	return rapid.Map(letters, func(b []byte) string { return string(b) })
}

// step does one random thing to both a transaction and its model.
func (m model) step(t *rapid.T, tx kv.Tx, table string) {
	key := awkward(1).Draw(t, "key")
	switch rapid.IntRange(0, 4).Draw(t, "op") {
	case 0, 1:
		m[key] = awkward(0).Draw(t, "value")
		must(t, tx.Put(table, key, []byte(m[key])))
		must(t, tx.Put(table+"s", key, []byte("the next table")))
	case 2:
		delete(m, key)
		must(t, tx.Delete(table, key))
	case 3:
		got, err := tx.Get(table, key)
		if want, found := m[key]; err != nil || found != (got != nil) || string(got) != want {
			t.Fatalf("Get(%q) = %q, %v; want %q, found %t", key, got, err, want, found)
		}
	default:
		r := kv.Range{
			Prefix: awkward(0).Draw(t, "prefix"), From: awkward(0).Draw(t, "from"), To: awkward(0).Draw(t, "to"),
			Reverse: rapid.Bool().Draw(t, "reverse"), Limit: rapid.IntRange(0, 3).Draw(t, "limit"),
		}
		if got, err := scan(tx, table, r); err != nil || !slices.Equal(got, m.scan(r)) {
			t.Fatalf("Scan(%#v) = %q, %v; want %q", r, got, err, m.scan(r))
		}
	}
}

func TestStoreBehavesLikeASortedMapWithRollback(t *testing.T) {
	eachStore(t, func(t *testing.T, a, b kv.Store) {
		tables, errAbort := 0, errors.New("abort")
		rapid.Check(t, func(t *rapid.T) {
			tables++
			table, committed := fmt.Sprint("t", tables), model{}
			for range 3 {
				draft := maps.Clone(committed)
				outcome := rapid.SampledFrom([]error{nil, nil, errAbort}).Draw(t, "outcome")
				err := a.Update(t.Context(), func(tx kv.Tx) error {
					for range rapid.IntRange(0, 25).Draw(t, "steps") {
						draft.step(t, tx, table)
					}
					return outcome
				})
				if err != outcome { //nolint:errorlint // callers rely on getting their own error back
					t.Fatalf("Update = %v, want %v", err, outcome)
				}
				if err == nil {
					committed = draft
				}
				got, err := kv.Read(t.Context(), b, func(tx kv.Tx) ([]string, error) { return scan(tx, table, kv.Range{}) })
				if err != nil || !slices.Equal(got, committed.scan(kv.Range{})) {
					t.Fatalf("stored %q, %v; want %q", got, err, committed)
				}
			}
		})
	})
}

func TestLongScansVisitEachRowOnceAndMayRead(t *testing.T) {
	eachStore(t, func(t *testing.T, a, b kv.Store) {
		want := model{}
		must(t, a.Update(t.Context(), func(tx kv.Tx) (err error) {
			for i := 0; i < 3000 && err == nil; i++ {
				want[kv.Number(uint64(i))] = fmt.Sprint(i)
				err = counters.Put(tx, kv.Number(uint64(i)), i)
			}
			return err
		}))
		for _, r := range []kv.Range{{}, {Reverse: true}, {Limit: 32}, {Limit: 33}, {Limit: 700, Reverse: true, To: kv.Number(2000)}} {
			var got []string
			must(t, b.View(t.Context(), func(tx kv.Tx) error {
				return tx.Scan(string(counters), r, func(key string, value []byte) (bool, error) {
					_, err := tx.Get("other", key[:14])
					got = append(got, key+"="+string(value))
					return true, err
				})
			}))
			if !slices.Equal(got, want.scan(r)) {
				t.Errorf("%+v visited %d rows, want %d in order", r, len(got), len(want.scan(r)))
			}
		}
	})
}

func TestLargestKeysAndValuesAreKept(t *testing.T) {
	eachStore(t, func(t *testing.T, a, b kv.Store) {
		key, value := strings.Repeat("k", 1024), bytes.Repeat([]byte("0123456789"), 1<<20)
		must(t, a.Update(t.Context(), func(tx kv.Tx) error { return errors.Join(increment(tx), tx.Put("t", key, value), increment(tx)) }))
		must(t, b.View(t.Context(), func(tx kv.Tx) error {
			got, err := tx.Get("t", key)
			if !bytes.Equal(got, value) {
				t.Errorf("got %d bytes back, want the %d stored", len(got), len(value))
			}
			return err
		}))
		if n := count(t, b); n != 2 {
			t.Errorf("the writes around a large one count to %d, want 2", n)
		}
	})
}

func TestUpdatesRunAlone(t *testing.T) {
	eachStore(t, func(t *testing.T, a, b kv.Store) {
		var writers sync.WaitGroup
		for _, s := range []kv.Store{a, b, a, b} {
			writers.Go(func() {
				for range 25 {
					if err := s.Update(t.Context(), increment); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		if n := count(t, a); n != 100 {
			t.Errorf("100 increments count to %d", n)
		}
	})
}

func TestViewIsASnapshotAndCannotWrite(t *testing.T) {
	eachStore(t, func(t *testing.T, a, b kv.Store) {
		// A file that must grow waits for its readers, so it is grown first.
		must(t, a.Update(t.Context(), func(tx kv.Tx) error { return tx.Put("t", "k", make([]byte, 300<<10)) }))
		must(t, a.View(t.Context(), func(tx kv.Tx) error {
			began := tx.Now()
			must(t, b.Update(t.Context(), increment))
			if _, found, _ := counters.Get(tx, "n"); found {
				t.Error("a view saw a later update")
			}
			if !tx.Now().Equal(began) || time.Since(began).Abs() > time.Minute || began.Location() != time.UTC {
				t.Errorf("its clock read %v and then %v", began, tx.Now())
			}
			if increment(tx) == nil {
				t.Error("a view could write")
			}
			return nil
		}))
	})
}

func TestOnlyACommitSignalsAndCallsBack(t *testing.T) {
	eachStore(t, func(t *testing.T, a, b kv.Store) {
		const topic = "job/it's 100% \x00 odd"
		failed, stopFailed := a.Watch("failed")
		defer stopFailed()
		calls := 0
		_ = a.Update(t.Context(), func(tx kv.Tx) error {
			tx.OnCommit(func() { calls++ })
			return errors.New("abort")
		})
		for round := 1; round <= 3; round++ {
			changed, stop := b.Watch(topic)
			must(t, a.Update(t.Context(), func(tx kv.Tx) error {
				for i := range 1000 { // more than one notification holds
					tx.Notify(fmt.Sprint("another/", i))
				}
				tx.Notify(topic)
				tx.OnCommit(func() { calls++ })
				return increment(tx)
			}))
			await(t, "the watcher is signalled", changed)
			stop()
			if n := count(t, b); n != round || calls != round {
				t.Fatalf("after %d commits the watcher reads %d, and there were %d calls", round, n, calls)
			}
		}
		select {
		case <-failed: // a store may signal everyone as it connects
		default:
		}
		_ = a.Update(t.Context(), func(tx kv.Tx) error {
			tx.Notify("failed")
			return errors.New("abort")
		})
		if len(failed) > 0 {
			t.Error("an update that failed signalled its topic")
		}
	})
}

func TestCancelledOrPanickingUpdateLeavesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, a, b kv.Store) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := a.Update(ctx, increment); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled update gave %v", err)
		}
		func() {
			defer func() { _ = recover() }()
			_ = a.Update(t.Context(), func(tx kv.Tx) error { panic(increment(tx)) })
		}()
		must(t, errors.Join(a.Update(t.Context(), increment), b.Update(t.Context(), increment)))
		if n := count(t, a); n != 2 {
			t.Errorf("two good updates count to %d", n)
		}
	})
}

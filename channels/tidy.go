package channels

import (
	"context"
	"errors"
	"time"

	"sayso/approvals"
	"sayso/approvals/kv"
)

const (
	tidyEvery = time.Hour
	tidyBatch = 1000
)

// rowName is a row of any table.
type rowName struct {
	Table string `json:"table"`
	Key   string `json:"key"`
}

// expiries is keyed by the moment after which a row is of no use.
const expiries kv.Table[rowName] = "chat-expiries"

// putFor stores a row that is removed some time after its life has passed.
func putFor[T any](tx kv.Tx, table kv.Table[T], key string, value T, life time.Duration) error {
	if err := table.Put(tx, key, value); err != nil {
		return err
	}
	return expiries.Put(tx, kv.Key(kv.Moment(tx.Now().Add(life)), string(table), key), rowName{string(table), key})
}

func (h *Hub) keepTidy(ctx context.Context) {
	for pause := time.Minute; ; pause = tidyEvery {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		if err := h.tidy(ctx); err != nil && ctx.Err() == nil {
			h.log.Warn("cannot remove old chat records", "error", err)
		}
	}
}

// tidy works in small updates, so that no answer waits long behind it.
func (h *Hub) tidy(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		err = h.store.Update(ctx, func(tx kv.Tx) (err error) {
			more, err = dropExpired(tx)
			return err
		})
	}
	if err != nil {
		return err
	}
	return h.store.Update(ctx, func(tx kv.Tx) error {
		return errors.Join(
			dropIdle(tx, threads, func(t thread) time.Time { return t.Updated }),
			dropIdle(tx, outbox, func(e errand) time.Time { return e.Queued })) // of a chat that is gone
	})
}

func dropExpired(tx kv.Tx) (more bool, err error) {
	rows, err := expiries.Rows(tx, kv.Range{To: kv.Moment(tx.Now()), Limit: tidyBatch})
	for i := 0; i < len(rows) && err == nil; i++ {
		if err = tx.Delete(rows[i].Value.Table, rows[i].Value.Key); err == nil {
			err = expiries.Delete(tx, rows[i].Key)
		}
	}
	return len(rows) == tidyBatch, err
}

// dropIdle removes the rows that have not changed for as long as a request is kept.
func dropIdle[T any](tx kv.Tx, table kv.Table[T], changed func(T) time.Time) error {
	rows, err := table.Rows(tx, kv.Range{})
	for i := 0; i < len(rows) && err == nil; i++ {
		if tx.Now().Sub(changed(rows[i].Value)) > approvals.RequestLife {
			err = table.Delete(tx, rows[i].Key)
		}
	}
	return err
}

package storage

import (
	"context"
	"errors"
	"fmt"

	"sayso/approvals/kv"
)

// ErrNotEmpty reports a move into a database that has been used.
var ErrNotEmpty = errors.New("it already holds sayso's data; name an empty database, or drop its table `sayso` if that data is not needed")

// Empty reports whether nothing has been stored yet.
func (p *Postgres) Empty(ctx context.Context) (bool, error) {
	return kv.Read(ctx, p, func(tx kv.Tx) (bool, error) { return tx.(*postgresTx).empty() })
}

// empty is true when the only row is the format version.
func (t *postgresTx) empty() (bool, error) {
	rows, err := t.page("", "\xff", false, 2)
	return len(rows) == 1, err
}

// Copy puts every row of a file into an empty database, in one transaction, and returns how many there were.
func Copy(ctx context.Context, from *Bolt, to *Postgres) (rows int, err error) {
	err = to.Update(ctx, func(target kv.Tx) error {
		if empty, err := target.(*postgresTx).empty(); err != nil {
			return err
		} else if !empty {
			return fmt.Errorf("cannot move into %s: %w", to, ErrNotEmpty)
		}
		return from.View(ctx, func(source kv.Tx) error {
			tables, err := source.(*boltTx).tables()
			for i := 0; i < len(tables) && err == nil; i++ {
				err = source.Scan(tables[i], kv.Range{}, func(key string, value []byte) (bool, error) {
					rows++
					return true, errors.Join(ctx.Err(), target.Put(tables[i], key, value))
				})
			}
			return err
		})
	})
	return rows, err
}

// Package storage implements kv.Store on a bbolt file and on PostgreSQL.
package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"sayso/approvals/kv"
)

// Why a database file cannot be opened.
var (
	ErrInUse   = errors.New("another sayso daemon is using it; stop that one, or give this one its own SAYSO_HOME")
	ErrDamaged = errors.New("it is damaged, and has been left as it is; restore a backup with `sayso restore FILE`, or move it away to start afresh")
)

// Bolt is a store in one file, which only one process can have open.
type Bolt struct {
	watchers
	db     *bolt.DB
	path   string
	damage atomic.Pointer[error]
}

// Open opens the file, and creates it if it does not exist.
func Open(path string) (*Bolt, error) {
	b, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return b, nil
}

func open(path string) (b *Bolt, err error) {
	if err := create(path); err != nil {
		return nil, err
	}
	b = &Bolt{path: path}
	err = guard(func() (err error) {
		b.db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: 500 * time.Millisecond, FreelistType: bolt.FreelistMapType})
		return err
	})
	var pathError *os.PathError
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrInUse
	case errors.As(err, &pathError), errors.Is(err, ErrDamaged):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w (%w)", ErrDamaged, err)
	}
	if err := b.inspect(); err != nil {
		return nil, errors.Join(err, b.db.Close())
	}
	return b, nil
}

// create makes a missing file under another name first, so that a file at path that is empty or has
// no format version is known to be damaged.
func create(path string) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.Size() == 0:
		return fmt.Errorf("%w (the file is empty)", ErrDamaged)
	case !errors.Is(err, os.ErrNotExist):
		return err
	}
	fresh := fmt.Sprintf("%s.new-%d", path, os.Getpid())
	defer os.Remove(fresh)
	db, err := bolt.Open(fresh, 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join((&Bolt{db: db, path: fresh}).Update(context.Background(), stampFormat), db.Close()); err != nil {
		return err
	}
	if err := os.Link(fresh, path); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// Close releases the file.
func (b *Bolt) Close() error { return b.db.Close() }

// String is the file's path.
func (b *Bolt) String() string { return b.path }

// View implements kv.Store.
func (b *Bolt) View(_ context.Context, fn func(kv.Tx) error) error {
	return b.note(b.db.View(func(tx *bolt.Tx) error { return fn(&boltTx{tx: tx, now: wallClock()}) }))
}

// Update implements kv.Store.
func (b *Bolt) Update(ctx context.Context, fn func(kv.Tx) error) error {
	var t boltTx
	if err := b.commit(ctx, &t, fn); err != nil {
		return b.note(err)
	}
	t.committed(&b.watchers)
	return nil
}

func (b *Bolt) commit(ctx context.Context, t *boltTx, fn func(kv.Tx) error) (err error) {
	if t.tx, err = b.db.Begin(true); err != nil {
		return err
	}
	defer guard(t.tx.Rollback) //nolint:errcheck // it fails once the transaction has committed
	if err := cmp.Or(ctx.Err(), b.Damage()); err != nil {
		return err
	}
	t.now = wallClock()
	if err := fn(t); err != nil || !t.written {
		return err
	}
	if err = guard(t.tx.Commit); err != nil && !errors.Is(err, ErrDamaged) {
		err = fmt.Errorf("sayso's database cannot be written; see if its disk is full (%w)", err)
	}
	return err
}

// Backup writes a consistent copy of the file while it is in use.
func (b *Bolt) Backup(w io.Writer) error {
	return b.db.View(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(w)
		return err
	})
}

// wallClock drops what a stored time would lose, so that times compare the same before and after.
func wallClock() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

type boltTx struct {
	aftermath
	tx  *bolt.Tx
	now time.Time
	// written spares an update that only read the two syncs of a commit.
	written bool
}

func (t *boltTx) Now() time.Time { return t.now }

func (t *boltTx) Get(table, key string) (value []byte, err error) {
	err = guard(func() (err error) {
		if bucket := t.tx.Bucket([]byte(table)); bucket != nil {
			if sealed := bucket.Get([]byte(key)); sealed != nil {
				value, err = unseal(sealed)
			}
		}
		return err
	})
	return value, err
}

func (t *boltTx) Put(table, key string, value []byte) error {
	t.written = true
	return guard(func() (err error) {
		bucket := t.tx.Bucket([]byte(table))
		if bucket == nil {
			if bucket, err = t.tx.CreateBucket([]byte(table)); err != nil {
				return err
			}
		}
		bucket.FillPercent = 0.9 // most keys are appended in order
		return bucket.Put([]byte(key), seal(value))
	})
}

func (t *boltTx) Delete(table, key string) error {
	t.written = true
	return guard(func() error {
		if bucket := t.tx.Bucket([]byte(table)); bucket != nil {
			return bucket.Delete([]byte(key))
		}
		return nil
	})
}

func (t *boltTx) Scan(table string, r kv.Range, visit func(string, []byte) (bool, error)) error {
	cursor := boltCursor{tx: t.tx, table: table, reverse: r.Reverse}
	from, to := r.Bounds()
	cursor.from, cursor.to = []byte(from), []byte(to)
	for visited := 0; r.Limit == 0 || visited < r.Limit; visited++ {
		if err := guard(cursor.advance); err != nil || cursor.key == nil {
			return err
		}
		if more, err := visit(string(cursor.key), cursor.value); err != nil || !more {
			return err
		}
	}
	return nil
}

// boltCursor walks the keys in [from, to). key is nil at the end.
type boltCursor struct {
	tx         *bolt.Tx
	table      string
	from, to   []byte
	reverse    bool
	c          *bolt.Cursor
	key, value []byte
}

func (c *boltCursor) advance() (err error) {
	last := c.key
	switch {
	case c.c == nil:
		c.start()
	case c.reverse:
		c.key, c.value = c.c.Prev()
	default:
		c.key, c.value = c.c.Next()
	}
	if c.key == nil {
		return nil
	}
	if last != nil && (bytes.Compare(c.key, last) < 0) != c.reverse {
		return fmt.Errorf("%w (the keys of %s are out of order)", ErrDamaged, c.table)
	}
	if bytes.Compare(c.key, c.from) < 0 || len(c.to) > 0 && bytes.Compare(c.key, c.to) >= 0 {
		c.key = nil
		return nil
	}
	c.value, err = unseal(c.value)
	return err
}

func (c *boltCursor) start() {
	bucket := c.tx.Bucket([]byte(c.table))
	if bucket == nil {
		return
	}
	c.c = bucket.Cursor()
	if !c.reverse {
		c.key, c.value = c.c.Seek(c.from)
		return
	}
	if len(c.to) > 0 {
		if past, _ := c.c.Seek(c.to); past != nil {
			c.key, c.value = c.c.Prev()
			return
		}
	}
	c.key, c.value = c.c.Last()
}

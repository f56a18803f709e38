// Package storagetest gives tests a real store.
//
// SAYSO_TEST_POSTGRES is the URL of a PostgreSQL database in which tests may make schemas; name its
// host by address. With SAYSO_TEST_STORE=postgres too, New gives that store, so any suite runs on both.
// SAYSO_TEST_PGBIN is the folder of initdb and postgres, for tests that need a server of their own.
package storagetest

import (
	"context"
	"crypto/rand"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"sayso/approvals/kv"
	"sayso/storage"
)

// New opens an empty store that is closed when the test ends. It works inside a synctest bubble.
func New(t testing.TB) kv.Store {
	t.Helper()
	if os.Getenv("SAYSO_TEST_STORE") != "postgres" {
		return Bolt(t)
	}
	// Simulated time stands still during a round trip. A store that is alone makes none between
	// transactions, so time passes there as it does with a file.
	store, err := storage.ConnectAlone(context.Background(), URL(t), time.Now)
	return bubbled{closing(t, store, err)}
}

// bubbled never waits on the caller's context, which may belong to another bubble, or to none.
type bubbled struct{ *storage.Postgres }

func (b bubbled) Update(ctx context.Context, fn func(kv.Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return b.Postgres.Update(context.WithoutCancel(ctx), fn)
}

// Bolt opens an empty file.
func Bolt(t testing.TB) *storage.Bolt {
	t.Helper()
	store, err := storage.Open(filepath.Join(t.TempDir(), "sayso.db"))
	return closing(t, store, err)
}

// Postgres connects as one replica. It needs real time.
func Postgres(t testing.TB, address string) *storage.Postgres {
	t.Helper()
	store, err := storage.Connect(context.Background(), address)
	return closing(t, store, err)
}

func closing[S io.Closer](t testing.TB, store S, err error) S {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

// URL leads to an empty schema that is dropped when the test ends. It skips the test if there is no server.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("SAYSO_TEST_POSTGRES")
	if server == "" {
		t.Skip("needs PostgreSQL: set SAYSO_TEST_POSTGRES to a database's URL")
	}
	u, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return u.String()
}

// Exec runs SQL on a connection of its own.
func Exec(t testing.TB, address, sql string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql); err != nil {
		t.Fatal(err)
	}
}

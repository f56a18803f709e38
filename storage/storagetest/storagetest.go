// Package storagetest gives tests a real store.
package storagetest

import (
	"path/filepath"
	"testing"

	"sayso/approvals/kv"
	"sayso/storage"
)

// New opens an empty store that is closed when the test ends. It works inside a synctest bubble.
func New(t testing.TB) kv.Store {
	t.Helper()
	store, err := storage.Open(filepath.Join(t.TempDir(), "sayso.db"))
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

package faults

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"sayso/bot/bottest"
	"sayso/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// verifyFile checks every value's checksum, and then has bbolt account for every page.
func verifyFile(t *testing.T, path string) {
	t.Helper()
	store, err := storage.Open(path)
	must(t, err)
	must(t, store.Verify(t.Context()))
	must(t, store.Close())
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second})
	must(t, err)
	defer db.Close()
	must(t, db.View(func(tx *bolt.Tx) error {
		for err := range tx.Check() {
			t.Error(err)
		}
		return nil
	}))
}

func TestDamagedFileIsARefusalAndNeverAFreshStart(t *testing.T) {
	t.Parallel()
	box := bottest.New(t)
	daemon := box.Serve()
	box.Run("stop", "--agent", "runaway").Want(0)
	daemon.Signal(syscall.SIGTERM)
	daemon.Wait().Want(0)
	good, err := os.ReadFile(box.Paths.Database())
	must(t, err)

	headers := 2 * os.Getpagesize()
	garbage := slices.Clone(good)
	for i, random := headers, dice(0); i < len(garbage); i++ {
		garbage[i] = byte(random.Uint32())
	}
	for _, content := range [][]byte{
		{}, good[:headers+100], make([]byte, len(good)), garbage,
		append(slices.Clone(good[:headers]), make([]byte, len(good)-headers)...),
		bytes.ReplaceAll(good, []byte("runaway"), []byte("runawax")),
	} {
		must(t, os.WriteFile(box.Paths.Database(), content, 0o600))
		refusal := box.Run("serve").Want(1, box.Paths.Database(), "damaged", "restore a backup")
		if after, _ := os.ReadFile(box.Paths.Database()); !bytes.Equal(after, content) || len(refusal.Stderr) > 600 {
			t.Errorf("the file was changed, or the refusal is not brief: %s", refusal.Stderr)
		}
	}
	must(t, os.WriteFile(box.Paths.Database(), good, 0o600))
	box.Serve()
	box.Run("run", "--agent", "runaway", "--", "true").Want(77, "stopped")
}

package bot

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// paceCollector lets garbage grow to a few megabytes, or to half of a large heap. At one fixed rate, a
// small heap is collected every few hundred checks, or waiting requests take twice their memory.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		pace(collection{})
	}
})

// collection is what one run of the collector leaves for the next.
type collection struct {
	allocated uint64
	// release hands free memory back to the system once work has died down.
	release *time.Timer
}

// pace runs again after each collection.
func pace(last collection) {
	const (
		garbage, leastPercent, mostPercent = 6 << 20, 50, 200
		busy, quiet                        = 1 << 20, 10 * time.Second
	)
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(heap)
	live, now := heap[0].Value.Uint64(), collection{heap[1].Value.Uint64(), last.release}
	debug.SetGCPercent(int(min(max(100*garbage/(live+1), leastPercent), mostPercent)))
	switch {
	case now.release == nil:
		now.release = time.AfterFunc(quiet, debug.FreeOSMemory)
	case now.allocated-last.allocated > busy: // releasing collects too, and must not set itself off again
		now.release.Reset(quiet)
	}
	runtime.AddCleanup(new(*byte), pace, now)
}

package bot

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// paceCollector lets garbage grow to a few megabytes, or to half of a large heap. At one fixed rate, a
// small heap is collected every few hundred checks, or waiting requests take twice their memory.
var paceCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		repace(struct{}{})
	}
})

// repace runs again after each collection.
func repace(struct{}) {
	const garbage, least, most = 6 << 20, 50, 200
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*garbage/(live[0].Value.Uint64()+1), least), most)))
	runtime.AddCleanup(new(*byte), repace, struct{}{})
}

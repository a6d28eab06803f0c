package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// The heaps with which a large project stays under 50 MB, and a huge one under 200 MB.
const (
	largeHeap = 24 << 20
	hugeHeap  = 128 << 20
)

// leastHeap is what Go lets the heap reach for each 100 percent, however little is live.
const leastHeap = 4 << 20

// collectGarbageRarely suits a run that keeps most of what it allocates, where an early
// collection frees little. It collects only to stay within the smaller heap that the project
// fits in, so a small project is never collected. The user's own settings win.
var collectGarbageRarely = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		setNextCollection(0)
	}
})

// setNextCollection runs again after each collection.
func setNextCollection(live int64) {
	goal := int64(largeHeap)
	if live > largeHeap*2/3 {
		// Past the huge heap, time counts for more and more.
		goal = max(hugeHeap, live+live/12+max(0, live-hugeHeap)/2)
	}
	// We may hear of a collection late, so the percent must do no harm if it is used twice.
	percent := min(100, 100*(goal-live)/max(live, 1))
	if live <= leastHeap {
		percent = 100 * largeHeap / leastHeap
	}
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		setNextCollection(int64(stats.NextGC) * 100 / (100 + percent))
	}, struct{}{})
}

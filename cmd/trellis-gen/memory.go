package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	// firstHeap is reached before anything is collected. A thousand sources need half of it, and
	// a run that only streams large files stays under 100 MB with it.
	firstHeap = 64 << 20
	// hugeHeap keeps generate under 200 MB with ten thousand sources.
	hugeHeap = 134 << 20
)

// leastHeap is what Go lets the heap reach for each 100 percent, however little is live.
const leastHeap = 4 << 20

// collectGarbageRarely suits a run that keeps most of what it allocates, where an early
// collection frees little.
func collectGarbageRarely() { paceCollector(math.MaxInt32) }

// collectGarbageWithinBudget is collectGarbageRarely that spends time to stay within hugeHeap.
func collectGarbageWithinBudget() { paceCollector(hugeHeap) }

var paced sync.Once

// paceCollector leaves the user's own settings alone, and so does any call but the first.
func paceCollector(budget int64) {
	paced.Do(func() {
		if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
			setNextCollection(0, budget)
		}
	})
}

// setNextCollection runs again after each collection.
func setNextCollection(live, budget int64) {
	goal := int64(firstHeap)
	if live > firstHeap/2 {
		// Past the budget, time counts for more and more.
		goal = max(budget, live+live/12+max(0, live-budget)/2)
	}
	// We may hear of a collection late, so the percent must do no harm if it is used twice.
	percent := min(100, 100*(goal-live)/max(live, 1))
	if live <= leastHeap {
		percent = 100 * firstHeap / leastHeap
	}
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		setNextCollection(int64(stats.NextGC)*100/(100+percent), budget)
	}, struct{}{})
}

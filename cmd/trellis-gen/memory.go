package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// firstHeap is reached before anything is collected. A thousand sources need less, and
	// a run that only streams large files stays under 100 MB with it.
	firstHeap = 56 << 20
	// hugeBudget, with the program's own pages, keeps generate under 200 MB for ten thousand sources.
	hugeBudget = 168 << 20
	// leastHeap is what Go lets the heap reach for each 100 percent, however little is live.
	leastHeap = 4 << 20
)

// collectGarbageRarely suits a run that keeps most of what it allocates, where an early
// collection frees little.
func collectGarbageRarely() { paceCollector(math.MaxInt64) }

// collectGarbageWithinBudget is collectGarbageRarely that spends time to stay within hugeBudget.
func collectGarbageWithinBudget() { paceCollector(hugeBudget) }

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
	percent := int64(100) // Go's own pace
	switch {
	case live <= leastHeap:
		percent = 100 * firstHeap / leastHeap
	case live <= firstHeap/2:
		percent = 100 * (firstHeap - live) / live
	case budget != math.MaxInt64:
		percent = 300 // so that the limit comes first
	}
	debug.SetGCPercent(int(percent))
	// A project that outgrows the budget gets more room, or it would do little but collect.
	debug.SetMemoryLimit(max(budget, 2*live-budget/5*3))
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		setNextCollection(int64(sample[0].Value.Uint64()), budget)
	}, struct{}{})
}

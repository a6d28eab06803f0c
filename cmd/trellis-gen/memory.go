package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
)

// budgets are the memory within which we keep a large project and a huge one, less the 15 MB
// that the program's own file takes.
var budgets = []int64{34 << 20, 176 << 20}

// collectGarbageRarely suits a run that keeps most of what it allocates, where an early
// collection frees little. It collects only to stay within the smallest budget that the
// project fits in, so a small project is never collected. The user's own settings win.
var collectGarbageRarely = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(-1)
		chooseBudget(0)
	}
})

// chooseBudget runs again after each collection.
func chooseBudget(live int64) {
	const bookkeeping = 8 << 20 // the Go runtime's own
	limit := live + live/8 + bookkeeping
	if i := slices.IndexFunc(budgets, func(budget int64) bool { return limit < budget }); i >= 0 {
		limit = budgets[i]
	} else {
		limit += (limit - slices.Max(budgets)) / 2 // past the last budget, time counts for more
	}
	debug.SetMemoryLimit(limit)
	runtime.AddCleanup(new([64]byte), func(struct{}) { chooseBudget(liveBytes()) }, struct{}{})
}

func liveBytes() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

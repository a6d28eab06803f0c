// Package parallel spreads independent jobs over the processor's cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map calls do on every input and returns the results in the inputs' order,
// so that scheduling never shows in them.
func Map[In, Out any](inputs []In, do func(In) Out) []Out {
	results := make([]Out, len(inputs))
	inLanes(len(inputs), 1, func(i int) { results[i] = do(inputs[i]) })
	return results
}

// Do runs the jobs, and starts them in order.
func Do(jobs ...func()) { inLanes(len(jobs), 1, func(i int) { jobs[i]() }) }

// Apart calls do for each number below count. Each core starts in a range of its own, so
// neighbours mostly run on one core. That suits jobs which share their data or their folder.
func Apart(count int, do func(int)) { inLanes(count, runtime.GOMAXPROCS(0), do) }

// inLanes cuts the numbers into lanes. A core that has finished its own helps with the next.
func inLanes(count, lanes int, do func(int)) {
	taken := make([]atomic.Int64, lanes)
	work := func(firstLane int) {
		for turn := range lanes {
			lane := (firstLane + turn) % lanes
			start, end := lane*count/lanes, (lane+1)*count/lanes
			next := func() int { return start + int(taken[lane].Add(1)) - 1 }
			for i := next(); i < end; i = next() {
				do(i)
			}
		}
	}
	var helpers sync.WaitGroup
	for core := 1; core < min(runtime.GOMAXPROCS(0), count); core++ {
		helpers.Go(func() { work(core) })
	}
	work(0)
	helpers.Wait()
}

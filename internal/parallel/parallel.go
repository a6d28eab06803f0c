// Package parallel spreads independent jobs over the processor's cores.
package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Map calls do on every input and returns the results in the inputs' order,
// so that scheduling never shows in them.
func Map[In, Out any](inputs []In, do func(In) Out) []Out {
	return Append(make([]Out, 0, len(inputs)), inputs, do)
}

// Do runs the jobs, and starts them in order.
func Do(jobs ...func()) {
	Map(jobs, func(job func()) struct{} {
		job()
		return struct{}{}
	})
}

// Append is Map that adds the results to a slice.
func Append[In, Out any](to []Out, inputs []In, do func(In) Out) []Out {
	return appendByLanes(to, inputs, 1, do)
}

// AppendApart is Append in which each core starts in a part of the inputs of its own. Neighbours
// then mostly run on one core, which suits jobs that share their data or their folder.
func AppendApart[In, Out any](to []Out, inputs []In, do func(In) Out) []Out {
	return appendByLanes(to, inputs, runtime.GOMAXPROCS(0), do)
}

// appendByLanes cuts the inputs into lanes. A core that has finished its own helps with the next.
func appendByLanes[In, Out any](to []Out, inputs []In, lanes int, do func(In) Out) []Out {
	to = slices.Grow(to, len(inputs))[:len(to)+len(inputs)]
	results := to[len(to)-len(inputs):]
	taken := make([]atomic.Int64, lanes)
	work := func(firstLane int) {
		for turn := range lanes {
			lane := (firstLane + turn) % lanes
			start, end := lane*len(inputs)/lanes, (lane+1)*len(inputs)/lanes
			next := func() int { return start + int(taken[lane].Add(1)) - 1 }
			for i := next(); i < end; i = next() {
				results[i] = do(inputs[i])
			}
		}
	}
	var helpers sync.WaitGroup
	for core := 1; core < min(runtime.GOMAXPROCS(0), len(inputs)); core++ {
		helpers.Go(func() { work(core) })
	}
	work(0)
	helpers.Wait()
	return to
}

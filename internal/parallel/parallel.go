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
	to = slices.Grow(to, len(inputs))[:len(to)+len(inputs)]
	results := to[len(to)-len(inputs):]
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(inputs); i = int(next.Add(1)) - 1 {
			results[i] = do(inputs[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(inputs)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	return to
}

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
	return appendInRuns(to, inputs, 1, do)
}

// AppendInRuns is Append for many small jobs. A core takes several in a row, since
// neighbours often work on the same data.
func AppendInRuns[In, Out any](to []Out, inputs []In, do func(In) Out) []Out {
	const longestRun, runsForEachCore = 32, 16
	return appendInRuns(to, inputs, max(1, min(longestRun, len(inputs)/runsForEachCore/runtime.GOMAXPROCS(0))), do)
}

func appendInRuns[In, Out any](to []Out, inputs []In, run int, do func(In) Out) []Out {
	to = slices.Grow(to, len(inputs))[:len(to)+len(inputs)]
	results := to[len(to)-len(inputs):]
	var taken atomic.Int64
	work := func() {
		for end := 0; end < len(inputs); {
			end = int(taken.Add(int64(run)))
			for i := end - run; i < min(end, len(inputs)); i++ {
				results[i] = do(inputs[i])
			}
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

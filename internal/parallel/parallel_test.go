package parallel

import (
	"sync/atomic"
	"testing"
)

func TestEachJobRunsOnce(t *testing.T) {
	for count := range 40 {
		for lanes := 1; lanes <= 9; lanes++ {
			runs := make([]atomic.Int32, count)
			inLanes(count, lanes, func(i int) { runs[i].Add(1) })
			for i := range runs {
				if n := runs[i].Load(); n != 1 {
					t.Fatalf("job %d of %d in %d lanes ran %d times", i, count, lanes, n)
				}
			}
		}
	}
}

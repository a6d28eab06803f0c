package main

import (
	"os"
	"runtime/debug"
)

// ballast counts as live memory for the collector, and takes none, since it is never touched.
var ballast []byte

// collectGarbageRarely suits a run that keeps most of what it allocates. The collector runs when the
// heap has grown by 12 MB and a quarter: never in a small project, and often enough in a large
// one to keep it close to what it needs. The user's own settings win.
func collectGarbageRarely() {
	const percent, headroom = 25, 12 << 20
	if ballast == nil && os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(-1) // or making the ballast would start a collection
		ballast = make([]byte, headroom*100/percent)
		debug.SetGCPercent(percent)
	}
}

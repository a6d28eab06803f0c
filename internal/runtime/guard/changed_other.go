//go:build !unix

package guard

import (
	"os"
	"time"
)

// changedAt returns when a file last changed.
func changedAt(path string) (at time.Time, exists bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

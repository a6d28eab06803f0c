//go:build unix

package guard

import (
	"time"

	"golang.org/x/sys/unix"
)

// changedAt returns when a file last changed. Unlike its modification time, this also moves when
// the file is renamed, copied with its times or unpacked.
func changedAt(path string) (at time.Time, exists bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}, false
	}
	return time.Unix(stat.Ctim.Unix()), true
}

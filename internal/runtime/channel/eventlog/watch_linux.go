package eventlog

import (
	"os"
	"os/signal"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// WatchBriefly is Watch for a command whose exit somebody waits for. The
// kernel takes some 15 ms to end a process that has used inotify, so this uses
// dnotify, which reports on the whole folder by a signal.
func WatchBriefly(path string) (changed <-chan struct{}, stop func()) {
	const modify, remove, repeat = 0x2, 0x8, 0x80000000 // DN_MODIFY, DN_DELETE, DN_MULTISHOT
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return Watch(path)
	}
	notices := make(chan os.Signal, 1)
	signal.Notify(notices, unix.SIGIO)
	release := func() {
		folder.Close()
		signal.Stop(notices)
	}
	mask := uint32(modify | remove | repeat)
	if _, err := unix.FcntlInt(folder.Fd(), unix.F_NOTIFY, int(mask)); err != nil {
		release()
		return Watch(path)
	}
	return relay(notices, nil, release)
}

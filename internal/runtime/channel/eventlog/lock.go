package eventlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// abandonedAfter is how long another program's pid file may stand before we
// take it over. An append takes milliseconds, and a live pid proves nothing,
// since pids are reused.
const abandonedAfter = 2 * time.Second

// lock takes two locks: the kernel's, which is released if its holder dies, and the pid file
// that Trellis uses as its lock.
func (l Log) lock() (unlock func(), err error) {
	kernel := flock.New(filepath.Join(l.Dir, ".append-lock"))
	if err := kernel.Lock(); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrRemoved
	} else if err != nil {
		return nil, err
	}
	pidFile := filepath.Join(l.Dir, filepath.Base(l.Dir)+".lock")
	if err := publishPID(filepath.Join(l.Dir, ".append-pid"), pidFile); err != nil {
		return nil, errors.Join(err, kernel.Unlock())
	}
	return func() {
		_ = os.Remove(pidFile) // the next writer clears one that stays
		_ = kernel.Unlock()
	}, nil
}

// publishPID writes our pid to the file own, and then makes public a hard link to it. Unlike
// creating public directly, this never lets a reader see it empty.
func publishPID(own, public string) error {
	if err := Overwrite(own, strconv.Itoa(os.Getpid())); err != nil {
		return err
	}
	// Any other failure is a file system without links, where the kernel's
	// lock has to do.
	for errors.Is(os.Link(own, public), fs.ErrExist) {
		ours, err := os.Stat(own)
		if err != nil {
			return err
		}
		standing, err := os.Lstat(public)
		switch {
		case err != nil:
		case os.SameFile(ours, standing): // left by a trellis-gen that was killed
			return nil
		case time.Since(standing.ModTime()).Abs() > abandonedAfter:
			if err := fsx.Remove(public); err != nil {
				return err
			}
		default:
			time.Sleep(5 * time.Millisecond)
		}
	}
	return nil
}

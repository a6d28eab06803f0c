//go:build !windows

package fsx

import (
	"os"

	"github.com/gofrs/flock"
)

// LockFolder is Lock for a folder that exists, and needs no right to write. It fails on
// some network file systems.
func LockFolder(dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	return func() { _ = lock.Unlock() }, lock.Lock()
}

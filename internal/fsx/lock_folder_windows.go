package fsx

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/windows"
)

// LockFolder is Lock for a folder that exists, and needs no right to write. Windows cannot lock
// a folder, so a mutex is named after it. The goroutine that locks must also unlock.
func LockFolder(dir string) (unlock func(), err error) {
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	name := windows.StringToUTF16Ptr(fmt.Sprintf("trellis-gen-%x", sha256.Sum256([]byte(strings.ToLower(dir)))))
	mutex, err := windows.CreateMutex(nil, false, name)
	if mutex == 0 { // a mutex that exists already comes with an error too
		return nil, err
	}
	runtime.LockOSThread() // a mutex belongs to a thread
	unlock = func() {
		_ = windows.ReleaseMutex(mutex)
		_ = windows.CloseHandle(mutex)
		runtime.UnlockOSThread()
	}
	// The wait also ends if the holder was killed.
	if _, err := windows.WaitForSingleObject(mutex, windows.INFINITE); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

package supervisor

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"golang.org/x/sys/unix"
)

func boundToParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// adoptOrphans makes us the parent of each descendant that loses its own, even
// one that has left our session, as clients' shells do.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// killDescendants kills every descendant. It signals only our own children, a generation
// at a time: their pids cannot be reused until we reap them.
func killDescendants(int) {
	// A child that took another user's rights cannot be killed.
	for deadline := time.Now().Add(stopStepLimit); time.Now().Before(deadline); {
		reaped, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if reaped <= 0 {
			for _, pid := range children() {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
}

func children() (pids []int) {
	self := os.Getpid()
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && session.ParentOf(pid) == self {
			pids = append(pids, pid)
		}
	}
	return pids
}

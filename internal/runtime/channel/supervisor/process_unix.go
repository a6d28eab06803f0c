//go:build unix

package supervisor

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// detached frees a process from the terminal and the fate of its parent.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// groupLeader gives a process a group that its descendants inherit.
func groupLeader() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func terminate(process *os.Process) error { return process.Signal(syscall.SIGTERM) }

// awaitChild waits for one child, and meanwhile reaps any adopted ones.
func awaitChild(child *os.Process) {
	for {
		pid, err := unix.Wait4(-1, nil, 0, nil)
		if pid == child.Pid || errors.Is(err, unix.ECHILD) {
			return
		}
	}
}

// deathSignal names the signal that ended a process, if one did.
func deathSignal(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}

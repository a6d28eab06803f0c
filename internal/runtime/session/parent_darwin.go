package session

import "golang.org/x/sys/unix"

// ParentOf returns a process's parent, or 0.
func ParentOf(pid int) int {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(process.Eproc.Ppid)
}

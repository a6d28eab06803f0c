//go:build unix && !linux

package supervisor

import "syscall"

func boundToParent() *syscall.SysProcAttr { return nil }

// adoptOrphans has nothing to do it with here.
func adoptOrphans() error { return nil }

// sweep kills the supervisor's process group.
func sweep(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }

//go:build unix && !linux

package supervisor

import "syscall"

func boundToParent() *syscall.SysProcAttr { return nil }

// adoptOrphans does nothing, since these systems offer no common way to do it.
func adoptOrphans() error { return nil }

// killDescendants kills the supervisor's process group.
func killDescendants(group int) { _ = syscall.Kill(-group, syscall.SIGKILL) }

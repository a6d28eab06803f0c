//go:build !windows

package fsx

func mayBeHeld(error) bool { return false }

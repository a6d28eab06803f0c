//go:build !linux && !darwin

package session

// ParentOf returns 0 on this system, so tickets are told apart by words and time alone.
func ParentOf(int) int { return 0 }

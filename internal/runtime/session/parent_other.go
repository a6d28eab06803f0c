//go:build !linux && !darwin

package session

// parentOf knows no parents here, so tickets are told apart by words and time.
func parentOf(int) int { return 0 }

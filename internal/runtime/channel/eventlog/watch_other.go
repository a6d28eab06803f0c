//go:build !linux

package eventlog

// WatchBriefly is Watch for a command whose exit somebody waits for.
func WatchBriefly(path string) (changed <-chan struct{}, stop func()) { return Watch(path) }

package eventlog

import (
	"time"

	"github.com/fsnotify/fsnotify"
)

// pollInterval bounds the delay where notifications do not work: on network
// file systems, or past the system's limit of watchers.
const pollInterval = 200 * time.Millisecond

// Watch signals when the file at path may have changed, and at least five
// times a second, until stop is called.
func Watch(path string) (changed <-chan struct{}, stop func()) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return relay[struct{}](nil, nil, func() {})
	}
	_ = watcher.Add(path) // the poll remains
	return relay(watcher.Events, watcher.Errors, func() { watcher.Close() })
}

// relay merges notices and the poll into one signal, and calls release once stopped.
func relay[T any](notices <-chan T, overflows <-chan error, release func()) (changed <-chan struct{}, stop func()) {
	signals, stopped := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer release()
		poll := time.NewTicker(pollInterval)
		defer poll.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-notices:
			case <-overflows: //nolint:errcheck // lost notices mean only that it is time to look
			case <-poll.C:
			}
			select {
			case signals <- struct{}{}:
			default:
			}
		}
	}()
	return signals, func() { close(stopped) }
}

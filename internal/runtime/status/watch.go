package status

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// settle is how long changes are gathered before the project is read again.
const settle = 200 * time.Millisecond

// Watch passes a report to show, and then another whenever the project may have changed or the
// terminal has, until ctx ends. In between it sleeps: there is no timer.
func Watch(ctx context.Context, dir string, show func(*Report) error) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("cannot watch for changes: %w", err)
	}
	defer watcher.Close()
	resized := make(chan os.Signal, 1)
	notifyOfResize(resized)
	for {
		report, err := Read(dir)
		if err != nil {
			return err
		}
		if follow(watcher, report) {
			continue // read again, for what happened before a new folder was watched
		}
		if err := show(report); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-resized:
		case <-watcher.Errors: //nolint:errcheck // lost notices mean only that it is time to look
		case <-watcher.Events:
			drain(watcher)
		}
	}
}

// follow makes the watcher cover the report's folders, and reports whether it has added one. A
// folder that does not exist yet is watched through the nearest above it.
func follow(watcher *fsnotify.Watcher, report *Report) (added bool) {
	var wanted []string
	for _, folder := range report.folders {
		for !fsx.IsFolder(folder) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
		// The watcher keeps one name for a folder, so links must not give it two.
		if target, err := filepath.EvalSymlinks(folder); err == nil && !slices.Contains(wanted, target) {
			wanted = append(wanted, target)
		}
	}
	watched := watcher.WatchList()
	for _, folder := range watched {
		if !slices.Contains(wanted, folder) {
			_ = watcher.Remove(folder) // it may be gone
		}
	}
	for _, folder := range wanted {
		if slices.Contains(watched, folder) {
			continue
		}
		if err := watcher.Add(folder); err != nil && fsx.IsFolder(folder) {
			report.Problems = append(report.Problems, fmt.Sprintf("changes in %s are not noticed: %v", folder, err))
		}
	}
	return slices.ContainsFunc(watcher.WatchList(), func(folder string) bool { return !slices.Contains(watched, folder) })
}

func drain(watcher *fsnotify.Watcher) {
	for over := time.After(settle); ; {
		select {
		case <-watcher.Events:
		case <-over:
			return
		}
	}
}

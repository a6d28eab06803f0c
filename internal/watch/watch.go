// Package watch reports changes to a project's source.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// quiet is how long we wait after a change for more, since editors save in bursts.
const quiet = 80 * time.Millisecond

// While git is at work we look every gitPoll whether it has finished.
const (
	gitPoll  = 250 * time.Millisecond
	longWait = 4 * gitPoll
)

// A sourceWatcher watches folders, since editors save by replacing a file.
type sourceWatcher struct {
	*fsnotify.Watcher
	tree *fsx.Tree
	// names maps each watched folder, with its links followed, to its path from the project
	// root.
	names map[string]string
	// files holds the targets of the source's links to files, which may lie in any folder.
	files map[string]bool
}

// Source calls changed once, and again after each burst of changes to the
// source of the project at root, until ctx ends. While git is at work, the call waits: a
// changed output would stop a rebase, or become part of a merge. A long wait calls waiting, once.
func Source(ctx context.Context, root string, changed, waiting func()) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	w := &sourceWatcher{Watcher: watcher}
	settled, waited := time.NewTimer(0), time.Duration(0)
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-w.Events:
			if w.concernsSource(filepath.Clean(event.Name)) {
				settled.Reset(quiet)
			}
		case <-w.Errors: //nolint:errcheck // events were dropped, so anything may have changed
			settled.Reset(quiet)
		case <-settled.C:
			if git.Busy(root) {
				if waited += gitPoll; waited == longWait {
					waiting()
				}
				settled.Reset(gitPoll)
				continue
			}
			waited = 0
			// Watch new folders first, so that no change falls between two runs.
			if err := w.refresh(root); err != nil {
				return err
			}
			changed()
		}
	}
}

func (w *sourceWatcher) refresh(root string) (err error) {
	w.names, w.files = map[string]string{}, map[string]bool{}
	if w.tree, err = fsx.OpenTree(root); err != nil {
		return err
	}
	if w.tree.Home() != nil {
		return w.watch(trellisdir.Name)
	}
	// The root is watched too, since a checkout may replace the whole source.
	return w.watch(".")
}

// watch follows a file or folder of the source, and all below it.
func (w *sourceWatcher) watch(name string) error {
	target, info, err := w.tree.Resolve(name)
	if err != nil {
		return nil //nolint:nilerr // generating reports it
	}
	path := filepath.Clean(w.tree.Abs(target))
	if info == nil || !info.IsDir() {
		w.files[path] = true
		return w.add(filepath.Dir(path))
	}
	if _, watched := w.names[path]; watched {
		return nil
	}
	w.names[path] = name
	if err := w.add(path); err != nil {
		return err
	}
	entries, _ := os.ReadDir(path) // generating reports it
	for _, entry := range entries {
		child := childName(name, entry.Name())
		if entry.Type().IsRegular() || !isSource(child) {
			continue
		}
		if err := w.watch(child); err != nil {
			return err
		}
	}
	return nil
}

// add passes over a folder that was removed meanwhile, or cannot be read.
func (w *sourceWatcher) add(folder string) error {
	if err := w.Add(folder); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (w *sourceWatcher) concernsSource(path string) bool {
	folder, watched := w.names[filepath.Dir(path)]
	return w.files[path] || watched && isSource(childName(folder, filepath.Base(path)))
}

func childName(folder, name string) string { return strings.TrimPrefix(folder+"/"+name, "./") }

// isSource leaves out the team's code, what we write ourselves, and the runtime's data.
func isSource(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return top == guardrules.RootFolder || trellisdir.IsSource(name)
}

package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
)

// A writer makes changes on disk, each only if its file is still as the plan saw it.
type writer struct {
	tree    *fsx.Tree
	scratch string

	mutex sync.Mutex
	// overtaken has the paths that someone changed since they were planned.
	overtaken map[string]*fsx.ChangedError
}

func (w *writer) write(changes []Change) error {
	byFolder := map[string][]*Change{}
	var folders []string
	for i, change := range changes {
		if w.overtaken[change.Path] != nil { // while it was being backed up
			continue
		}
		// Removals come first, since a new folder may take an old file's name.
		if change.Action == Remove {
			if err := w.remove(change); err != nil {
				return err
			}
			continue
		}
		folder := w.tree.Parent(change.Path)
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder] = append(byFolder[folder], &changes[i])
	}
	folders = w.writeNewFolders(folders, byFolder)
	// The system locks a folder to add a file. So there is one job for each folder, and each
	// job that is running has a scratch folder to itself.
	scratches := make(chan string, min(len(folders), runtime.GOMAXPROCS(0)))
	for range cap(scratches) {
		own := ""
		if w.scratch != "" {
			own = fsx.NewFolderIn(w.scratch)
			defer os.Remove(own)
		}
		scratches <- own
	}
	return cmp.Or(parallel.Map(folders, func(folder string) error {
		scratch := <-scratches
		defer func() { scratches <- scratch }()
		return w.writeFolder(folder, byFolder[folder], scratch)
	})...)
}

// remove deletes a file, and the folders that this leaves empty.
func (w *writer) remove(change Change) error {
	expected := fsx.Expected{Content: change.Before}
	if err := expected.Remove(w.tree.Abs(change.Path), w.scratch); err != nil {
		return w.failed(change, err)
	}
	if w.tree.Home() != nil {
		return nil // see settleHome
	}
	for folder := path.Dir(change.Path); folder != "." && os.Remove(w.tree.Abs(folder)) == nil; {
		folder = path.Dir(folder)
	}
	return nil
}

func (w *writer) writeFolder(folder string, changes []*Change, scratch string) error {
	if err := fsx.MkdirAll(w.tree.Abs(folder)); err != nil {
		return writeError(folder, err)
	}
	newOwner := fsx.OwnerFor(w.tree.Abs(folder))
	for _, change := range changes {
		file := w.tree.Abs(change.Path)
		options := fsx.ReplaceOptions{
			Scratch: scratch, Mode: change.mode, Owner: newOwner,
			Expect: &fsx.Expected{Content: change.Before},
		}
		if change.Action == Update {
			options.IgnoreUmask, options.Precious = true, change.shared
			if info, err := os.Lstat(file); err == nil {
				options.Owner = fsx.OwnerOf(info)
			}
		}
		if change.replacesFolder {
			removeEmptyFolders(file)
		}
		if err := w.failed(*change, fsx.Replace(file, change.After, options)); err != nil {
			return err
		}
	}
	return nil
}

func removeEmptyFolders(dir string) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmptyFolders(filepath.Join(dir, entry.Name()))
		}
	}
	if err == nil {
		_ = os.Remove(dir) // if it stays, the plan is made again and says so
	}
}

// failed notes a change that was overtaken, and returns any other error.
func (w *writer) failed(change Change, err error) error {
	changed, ok := errors.AsType[*fsx.ChangedError](err)
	if !ok {
		return writeError(change.Path, err)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.overtaken[change.Path] = changed
	return nil
}

// writeError names the file as the user knows it, and not the temporary file.
func writeError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", name, fsx.Cause(err))
}

package diff

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
)

// A Snapshot identifies the content of every file that git does not ignore.
// Staging and committing leave it as it is.
type Snapshot map[string]string

// TakeSnapshot reads the work tree, less the paths that skip accepts. It writes
// nothing, since a client's sandbox may keep .git read-only, and starts none of
// the repository's programs, since a client's hook calls it.
func TakeSnapshot(root string, skip func(name string) bool) (Snapshot, error) {
	if !IsRepository(root) {
		return snapshotByTime(root, skip)
	}
	inert, err := git.InertOptions(root)
	if err != nil {
		return nil, err
	}
	list := []string{"ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"}
	entries, err := git.Paths(root, append(inert, list...)...)
	if err != nil {
		return nil, err
	}
	snapshot := make(Snapshot, len(entries))
	var onDisk []string
	for _, entry := range entries {
		tag, name, stored := entry[0], entry[2:], ""
		if tag != '?' {
			stored, name, _ = strings.Cut(name, "\t") // mode blob stage
		}
		switch {
		case skip(name):
		case tag == 'H' && !strings.HasPrefix(stored, "120"):
			snapshot[name] = strings.Fields(stored)[1]
		case tag != 'S' || fsx.Exists(filepath.Join(root, name)): // 'S' is left out of a sparse checkout
			onDisk = append(onDisk, name)
		}
	}
	return snapshot, snapshot.readDisk(root, onDisk, inert)
}

func (s Snapshot) readDisk(root string, names, gitOptions []string) error {
	var regular []string
	for _, name := range names {
		switch info, err := os.Lstat(filepath.Join(root, name)); {
		case err != nil:
			delete(s, name)
		case info.Mode().IsRegular():
			regular = append(regular, name)
		case info.Mode()&fs.ModeSymlink != 0:
			s[name], _ = os.Readlink(filepath.Join(root, name))
		case info.IsDir() && s[name] != "": // a submodule
			s[name], _ = git.Run(filepath.Join(root, name), "rev-parse", "HEAD")
		}
	}
	blobs, err := hashFiles(root, regular, gitOptions...)
	maps.Copy(s, blobs)
	return err
}

// snapshotByTime serves a project that is not in git.
func snapshotByTime(root string, skip func(string) bool) (Snapshot, error) {
	snapshot := Snapshot{}
	return snapshot, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || skip(name) {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			snapshot[name] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
}

// Digest returns one hash of the whole snapshot.
func (s Snapshot) Digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		sum.Write([]byte(name + "\x00" + s[name] + "\x00"))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// IsRepository reports whether dir lies in a git work tree.
func IsRepository(dir string) bool { return fsx.WorkTreeTop(dir) != "" }

// Files lists the files below dir that git does not ignore.
func Files(root, dir string) ([]string, error) {
	if IsRepository(root) {
		list := []string{"--literal-pathspecs", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", dir}
		return git.Paths(root, append(git.NoPrograms(), list...)...)
	}
	var names []string
	err := fs.WalkDir(os.DirFS(root), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// PartlyStaged lists the staged files that were edited again afterwards.
func PartlyStaged(root string) ([]string, error) {
	listStaged := []string{"diff", "--cached", "-z", "--name-only", "--relative", "--no-renames"}
	staged, err := git.Paths(root, append(git.NoPrograms(), listStaged...)...)
	if err != nil || len(staged) == 0 {
		return nil, err
	}
	args, err := git.InertOptions(root)
	if err != nil {
		return nil, err
	}
	args = append(args, "--literal-pathspecs", "diff", "-z", "--name-only", "--relative", "--ignore-submodules", "--")
	const fewPaths = 100 // naming them spares git a look at every other file
	if len(staged) <= fewPaths {
		args = append(args, staged...)
	}
	edited, err := git.Paths(root, args...)
	slices.Sort(staged)
	return slices.DeleteFunc(edited, func(name string) bool {
		_, found := slices.BinarySearch(staged, name)
		return !found
	}), err
}

// ExportIndex writes the staged files to the empty folder dir, and returns the
// project's root there. What git ignores, such as installed packages, is
// linked, so that commands work as they do in the work tree.
func ExportIndex(root, dir string) (string, error) {
	top := fsx.WorkTreeTop(root)
	if _, err := git.Run(top, "checkout-index", "--all", "--prefix="+filepath.ToSlash(dir)+"/"); err != nil {
		return "", err
	}
	ignored, err := git.Paths(top, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range ignored {
		// A link that cannot be made shows when the command misses the file.
		_ = os.Symlink(filepath.Join(top, name), filepath.Join(dir, name))
	}
	gitDir, dirErr := git.Run(top, "rev-parse", "--absolute-git-dir")
	err = errors.Join(err, dirErr, os.WriteFile(filepath.Join(dir, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o666))
	return filepath.Join(dir, strings.TrimPrefix(root, top)), err
}

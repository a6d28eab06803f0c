package git

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// Busy reports whether git is changing the work tree that holds the absolute path dir, or has
// stopped in the middle of a merge, rebase, cherry-pick or revert. It does not run git.
func Busy(dir string) bool {
	folder := Locate(dir).GitDir
	signs := []string{"index.lock", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply", "sequencer"}
	return folder != "" && slices.ContainsFunc(signs, func(name string) bool { return fsx.Exists(filepath.Join(folder, name)) })
}

// MayBePartial reports whether the work tree that holds the absolute path dir is sparse or has
// submodules. It does not run git.
func MayBePartial(dir string) bool {
	c := Locate(dir)
	return c.Top != "" &&
		(fsx.Exists(filepath.Join(c.Top, ".gitmodules")) || fsx.Exists(filepath.Join(c.GitDir, "info", "sparse-checkout")))
}

// An Absent is something that git has, and has not checked out.
type Absent struct {
	Path      string
	Submodule bool // otherwise a sparse checkout leaves it out
}

// NotCheckedOut lists what is Absent at and below paths, which are relative to dir.
func NotCheckedOut(dir string, paths []string) (absent []Absent, err error) {
	entries, err := Paths(dir, slices.Concat(NoPrograms(), []string{"ls-files", "-z", "-t", "--stage", "--"}, literal(paths))...)
	for _, entry := range entries {
		fields, name, _ := strings.Cut(entry, "\t") // TAG MODE OBJECT STAGE
		file := filepath.Join(dir, name)
		if strings.HasPrefix(fields, "S ") && !fsx.Exists(file) {
			absent = append(absent, Absent{Path: name})
		} else if strings.Contains(fields, " 160000 ") {
			if inside, err := os.ReadDir(file); err == nil && len(inside) == 0 {
				absent = append(absent, Absent{Path: name, Submodule: true})
			}
		}
	}
	return absent, err
}

// Unmerged reports whether git waits for a conflict in a file to be resolved.
func Unmerged(dir, path string) bool {
	stages, _ := Run(dir, slices.Concat(NoPrograms(), []string{"ls-files", "--unmerged", "--"}, literal([]string{path}))...)
	return stages != ""
}

// RequireCheckedOut returns an error if git has a file, at that path from the absolute path dir
// or from a folder above it, which a sparse checkout leaves out.
func RequireCheckedOut(dir, file string) error {
	if !MayBePartial(dir) {
		return nil
	}
	places := []string{file}
	prefix, _ := Run(dir, "rev-parse", "--show-prefix")
	for i := range strings.Count(prefix, "/") {
		places = append(places, "../"+places[i])
	}
	absent, _ := NotCheckedOut(dir, places) // what git cannot list is not known to be left out
	if len(absent) == 0 {
		return nil
	}
	return fmt.Errorf("%s is not checked out; add its folder with `git sparse-checkout add`, or run `git sparse-checkout disable`",
		absent[0].Path)
}

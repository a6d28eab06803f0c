// Package workdir answers what commands ask about the working folder: which
// project it lies in, and which file a path that the user typed there means.
package workdir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Project returns the root of the project that the working folder lies in.
func Project() (string, error) {
	root, err := spec.FindRoot(".")
	if errors.Is(err, spec.ErrNoProject) {
		dir, _ := filepath.Abs(".") // finding the root has done the same
		if leftOut := git.RequireCheckedOut(dir, trellisdir.Config); leftOut != nil {
			return "", exit.Errorf(exit.Usage, "%v", leftOut)
		}
	}
	return root, err
}

// ProjectOrRepository returns the project's root or, where there is no project,
// that of the git repository, or else the working folder.
func ProjectOrRepository() string {
	if root, err := Project(); err == nil {
		return root
	}
	start, _ := filepath.Abs(".")
	return cmp.Or(fsx.WorkTreeTop(start), start)
}

// ProjectFiles returns the project's files, or nil outside a project.
func ProjectFiles() fs.FS {
	root, err := Project()
	if err != nil {
		return nil
	}
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil
	}
	return tree
}

// FromRoot turns a typed path into one from the project root. The user may type
// it from the root, as our messages print it, or from the working folder.
func FromRoot(root, path string) string {
	if fsx.Exists(path) || filepath.IsAbs(path) {
		absolute, _ := filepath.Abs(path)
		path, _ = filepath.Rel(root, absolute)
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// Enter makes dir the working folder, creating it if it is missing.
func Enter(dir string) error {
	if err := fsx.MkdirAll(dir); err != nil {
		return err
	}
	return os.Chdir(dir)
}

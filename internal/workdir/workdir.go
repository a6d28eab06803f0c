// Package workdir answers what commands ask about the working folder: which
// project it lies in, and which file a path that the user typed there means.
package workdir

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// home is the root that stands for the project in a run with -g.
var home string

// UseHome makes a person's source, mounted at root, the project of this run.
func UseHome(root string) { home = root }

// Project returns the root of the project that the working folder lies in.
func Project() (string, error) {
	if home != "" && !fsx.ExistsIn(fsx.Files(home), trellisdir.Config) {
		return "", exit.Errorf(exit.Usage, "there is no %s; `trellis-gen init -g` starts a personal source, "+
			"and `trellis-gen import -g` makes one of what your clients have", trellisdir.Config)
	} else if home != "" {
		return home, nil
	}
	root, err := spec.FindRoot(".")
	if errors.Is(err, spec.ErrNoProject) {
		dir, _ := filepath.Abs(".") // finding the root has done the same
		if leftOut := git.RequireCheckedOut(dir, trellisdir.Config); leftOut != nil {
			return "", exit.Errorf(exit.Usage, "%v", leftOut)
		}
	}
	return root, err
}

// Generated is Project for a command that needs no source. A home keeps its lock without one.
func Generated() (string, error) {
	if home != "" {
		return home, nil
	}
	return Project()
}

// ProjectOrRepository returns the project's root or, where there is no project,
// that of the git repository, or else the working folder.
func ProjectOrRepository() string {
	if root, err := Generated(); err == nil {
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

// Files returns the files of the folder root, or of the home that it stands for.
func Files(root string) fs.FS { return fsx.Files(root) }

// FromRoot turns a typed path into one from the project root. The user may type
// it from the root, as our messages print it, or from the working folder.
func FromRoot(root, path string) string {
	if mounted := fsx.HomeAt(root); mounted != nil {
		return fromHome(root, mounted, path)
	}
	if fsx.Exists(path) || filepath.IsAbs(path) {
		absolute, _ := filepath.Abs(path)
		path, _ = filepath.Rel(root, absolute)
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// fromHome is FromRoot where our messages print paths from "~".
func fromHome(root string, mounted *fsx.Home, path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		path = filepath.Join(mounted.Dir, rest)
	}
	if !fsx.Exists(path) && !filepath.IsAbs(path) {
		return filepath.ToSlash(filepath.Clean(path))
	}
	absolute, _ := filepath.Abs(path)
	if name := mounted.Name(absolute); !fsx.IsBeyondMounts(name) {
		return name
	}
	tree, _ := fsx.OpenTree(root) // a home always opens
	return tree.NameOf(absolute)  // a client's folder may be a link to here
}

// Enter makes dir the working folder, creating it if it is missing.
func Enter(dir string) error {
	if err := fsx.MkdirAll(dir); err != nil {
		return err
	}
	return os.Chdir(dir)
}

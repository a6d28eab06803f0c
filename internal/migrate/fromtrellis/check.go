package fromtrellis

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// check fails if generate would refuse the project once it has moved over. Trellis's hooks
// would be gone by then, with nothing in their place.
func (p *planner) check() error {
	scratch, err := os.MkdirTemp("", "trellis-gen-import")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := p.copyPlannedSource(scratch); err != nil {
		return err
	}
	project, err := generators.Open(scratch, generators.Options{})
	if err != nil {
		return err
	}
	planned, err := generators.NewPlan(p.tree.Abs("."), project.Output, generators.Options{Adopt: p.removals})
	if err != nil {
		return err
	}
	var inTheWay []error
	for _, conflict := range planned.Conflicts {
		inTheWay = append(inTheWay,
			fmt.Errorf("%s is in the way of %s; move it, and import again", conflict.Path, conflict.Source))
	}
	return errors.Join(inTheWay...)
}

// copyPlannedSource writes to dir the source as Apply would leave it.
func (p *planner) copyPlannedSource(dir string) error {
	put := func(name string, f file) error {
		return fsx.WriteFile(filepath.Join(dir, filepath.FromSlash(name)), f.content, f.mode)
	}
	err := fs.WalkDir(p.tree, trellisdir.Name, func(name string, entry fs.DirEntry, err error) error {
		notSource := path.Dir(name) == trellisdir.Name &&
			(strings.HasPrefix(path.Base(name), ".") || slices.Contains([]string{"tasks", "workspace", "scripts"}, path.Base(name)))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && notSource:
			return fs.SkipDir
		case entry.IsDir() || notSource:
			return nil
		case entry.Type()&fs.ModeSymlink != 0 && fsx.IsFolder(p.tree.Abs(name)):
			linked, _ := fs.Sub(p.tree, name) // the name is valid
			return os.CopyFS(filepath.Join(dir, filepath.FromSlash(name)), linked)
		}
		saved, err := p.read(name)
		if err != nil {
			return nil //nolint:nilerr // if generate needs the file, loading says that it is missing
		}
		return put(name, saved)
	})
	for name, planned := range p.writes {
		if err == nil && topFolder(name) == trellisdir.Name {
			err = put(name, planned)
		}
	}
	return err
}

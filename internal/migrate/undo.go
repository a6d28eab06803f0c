package migrate

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// snapshot returns a function that restores what Apply may change.
func (m *Migration) snapshot() (undo func() error, err error) {
	var restores []func() error
	for _, link := range m.steps.Links {
		target, err := os.Readlink(m.tree.Abs(link))
		if err != nil {
			return nil, err
		}
		restores = append(restores, func() error { return ignoring(fs.ErrExist, os.Symlink(target, m.tree.Abs(link))) })
	}
	for _, name := range append(slices.Clone(m.Written), trellisdir.Config) {
		target, info, err := m.tree.Resolve(name)
		if err != nil {
			return nil, err
		}
		if info == nil {
			created := m.firstMissing(target)
			restores = append(restores, func() error { return os.RemoveAll(m.tree.Abs(created)) })
			continue
		}
		old, err := os.ReadFile(m.tree.Abs(target))
		if err != nil {
			return nil, err
		}
		restores = append(restores, func() error { return fsx.WriteFile(m.tree.Abs(target), old, info.Mode()) })
	}
	return func() (err error) {
		for _, restore := range restores {
			err = errors.Join(err, restore())
		}
		return err
	}, nil
}

// firstMissing returns the outermost folder that writing a new file creates,
// or else the file.
func (m *Migration) firstMissing(name string) string {
	for path.Dir(name) != "." {
		if _, err := os.Lstat(m.tree.Abs(path.Dir(name))); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		name = path.Dir(name)
	}
	return name
}

func ignoring(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

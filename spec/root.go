package spec

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// ErrNoProject means that no folder upward holds a project.
var ErrNoProject = errors.New("no " + trellisdir.Config + " in this folder or above it; " +
	"run `trellis-gen init` to start a project")

// FindRoot returns the absolute path of the nearest folder, from dir upward,
// that holds a config or a workflow.
func FindRoot(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for {
		for _, marker := range []string{trellisdir.Config, trellisdir.Workflow} {
			if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
				return dir, nil
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", ErrNoProject
		}
		dir = parent
	}
}

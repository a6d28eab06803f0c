package trellisdir

import (
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// Lock waits for the lock file called name in the Runtime folder of the project
// at root. It also makes git ignore that folder, which may be new.
func Lock(root, name string) (unlock func(), err error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	file, _, err := tree.Resolve(Runtime + "/" + name)
	if err != nil {
		return nil, err
	}
	return fsx.Lock(tree.Abs(file))
}

// NewBackupDir names a folder for copies of the files that this run replaces.
func NewBackupDir() string {
	return Runtime + "/backups/" + time.Now().UTC().Format("20060102-150405.000")
}

package plan

import (
	"bytes"
	"cmp"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// backUp keeps a copy of each file whose text we replace without having written it, and of each
// that loses anything which git could not restore.
func (p *Plan) backUp(changes []Change) error {
	var kept, removing []Change
	var blobs []git.Blob
	for _, change := range changes {
		if change.backup && change.Before != nil {
			kept = append(kept, change)
		} else if change.removesAny() || p.planner.mayBeOnlyCopy[change.Path] {
			removing, blobs = append(removing, change), append(blobs, git.Blob{Path: change.Path})
		}
	}
	inGit := make([]bool, len(removing))
	git.ReadBlobs(p.tree.Abs("."), blobs, output.MaxBytes, func(i int, content []byte) {
		inGit[i] = bytes.Equal(lock.WithLF(content), lock.WithLF(removing[i].Before))
	})
	for i, change := range removing {
		if !inGit[i] {
			kept = append(kept, change)
		}
	}
	return p.keep(kept)
}

// keep writes each change's Before to the BackupDir.
func (p *Plan) keep(changes []Change) error {
	if len(changes) > 0 && p.BackupDir == "" {
		p.BackupDir = trellisdir.NewBackupDir()
	}
	return cmp.Or(parallel.Map(changes, func(change Change) error {
		target, _, err := p.tree.Resolve(p.BackupDir + "/" + change.Path)
		if err == nil {
			// A file that was planned again has an older copy here. Settings may hold tokens.
			err = cmp.Or(fsx.Remove(p.tree.Abs(target)), fsx.WriteNew(p.tree.Abs(target), change.Before, 0o600))
		}
		return writeError("a backup of "+change.Path, err)
	})...)
}

package plan

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// maxComparedBytes bounds the files that we ask git for. A larger one is backed up in any case.
const maxComparedBytes = 16 << 20

// backUp keeps a copy of each file whose text we replace without having written it, and of each
// that loses anything which git could not restore.
func (p *Plan) backUp(changes []Change, w *writer) error {
	var kept, removing []Change
	var blobs []git.Blob
	for _, change := range changes {
		if change.backup && change.Before != nil {
			kept = append(kept, change)
		} else if change.Before != nil && (change.removesAny() || p.planner.mayBeOnlyCopy[change.Path]) {
			removing, blobs = append(removing, change), append(blobs, git.Blob{Path: change.Path})
		}
	}
	inGit := make([]bool, len(removing))
	git.ReadBlobs(p.tree.Abs("."), blobs, maxComparedBytes, func(i int, content []byte) {
		hash, err := lock.HashOf(removing[i].Before)
		inGit[i] = err == nil && hash == lock.Hash(content)
	})
	for i, change := range removing {
		if !inGit[i] {
			kept = append(kept, change)
		}
	}
	if len(kept) > 0 && slices.ContainsFunc(kept, p.mayHoldTeamsText()) {
		p.backupIsPrecious = true
	}
	return p.keep(kept, w)
}

// mayHoldTeamsText returns a test that is false only for an output as we wrote it.
func (p *Plan) mayHoldTeamsText() func(Change) bool {
	foundText, err := p.planner.readLock(foundFile)
	found := map[string]bool{}
	for _, record := range slices.AppendSeq(lock.Parse(foundText).Records, maps.Keys(p.locks.imported)) {
		found[record.Path] = true
	}
	return func(c Change) bool {
		return err != nil || c.backup || c.shared || found[c.Path] || p.planner.mayBeOnlyCopy[c.Path]
	}
}

const (
	// prunableSign is a file in each backup that holds nothing but outputs as we wrote them.
	prunableSign = ".only-generated"
	keptPrunable = 5
)

// pruneBackups deletes all but the latest of the backups that hold no text of the team's. Where
// outputs are ignored every removal makes one. A failure here costs only space.
func (p *Plan) pruneBackups() {
	if p.BackupDir == "" || p.backupIsPrecious {
		return
	}
	latest, _, err := p.tree.Resolve(p.BackupDir)
	if err != nil || fsx.WriteNew(p.tree.Abs(latest+"/"+prunableSign), nil, 0o600) != nil {
		return
	}
	signs, _ := fs.Glob(os.DirFS(p.tree.Abs(path.Dir(latest))), "*/"+prunableSign) // in order of name, which is time
	for _, sign := range signs[:max(0, len(signs)-keptPrunable)] {
		if older := path.Join(path.Dir(latest), path.Dir(sign)); older != latest {
			_ = os.RemoveAll(p.tree.Abs(older))
		}
	}
}

// keep writes each change's Before to the BackupDir. A file that has changed since is left to w.
func (p *Plan) keep(changes []Change, w *writer) error {
	if len(changes) > 0 && p.BackupDir == "" {
		p.BackupDir = trellisdir.NewBackupDir()
	}
	return cmp.Or(parallel.Map(changes, func(change Change) error {
		target, _, err := p.tree.Resolve(p.BackupDir + "/" + change.Path)
		if err == nil {
			// A file that was planned again has an older copy here. Settings may hold tokens.
			err = cmp.Or(fsx.Remove(p.tree.Abs(target)), fsx.CopyNew(p.tree.Abs(target), change.Before, 0o600))
		}
		if _, changed := errors.AsType[*fsx.ChangedError](err); changed {
			return w.failed(change, err)
		}
		return writeError("a backup of "+change.Path, err)
	})...)
}

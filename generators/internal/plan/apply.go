package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// ErrConflicts means that a plan was not applied, because of its Conflicts.
var ErrConflicts = errors.New("files that we did not write are in the way")

// ErrUnfinishedImport means that a plan was not applied, because an import has
// written part of the source and not yet taken over the files that it came from.
// Generating then would put the imported text and hooks beside their originals.
var ErrUnfinishedImport = errors.New("an import has not finished; run `trellis-gen generate` to finish it")

// Apply makes the changes. It first records the hash of everything that it is about to write,
// and then replaces each file in one step. After a kill or a full disk the next run therefore
// recognises those files as ours, and finishes the job.
func (p *Plan) Apply() error {
	if p.awaitsImport {
		return ErrUnfinishedImport
	}
	if len(p.Conflicts) > 0 {
		return ErrConflicts
	}
	for _, record := range lock.Parse(p.locks.pending).Records {
		if leftover, info, _ := p.tree.Resolve(tempName(record.Path)); info != nil {
			_ = os.Remove(p.tree.Abs(leftover)) // at worst it stays
		}
	}
	if len(p.Changes) > 0 {
		if err := p.putLock(pendingLockFile, slices.Concat(p.locks.pending, p.locks.wantedText)); err != nil {
			return err
		}
		if err := p.change(); err != nil {
			return err
		}
	}
	if !p.locks.keepCommitted && !bytes.Equal(lock.WithLF(p.locks.committed), p.locks.wantedText) {
		if err := p.putLock(lock.File, p.locks.wantedText); err != nil {
			return err
		}
	}
	if !bytes.Equal(p.locks.local, p.locks.wantedText) {
		if err := p.putLock(localLockFile, p.locks.wantedText); err != nil {
			return err
		}
	}
	return p.putLock(pendingLockFile, nil)
}

// putLock writes one of the lock's files, or removes it if text is empty.
func (p *Plan) putLock(name string, text []byte) error {
	target, _, err := p.tree.Resolve(name)
	if err != nil {
		return err
	}
	if target != inSourceDir(p.sourceDir, name) {
		return fmt.Errorf("%s must not be a link", name)
	}
	if len(text) > 0 {
		return writeError(name, fsx.WriteAlone(p.tree.Abs(target), text, 0o666))
	}
	return fsx.Remove(p.tree.Abs(target))
}

func (p *Plan) change() error {
	if err := p.backUp(); err != nil {
		return err
	}
	byFolder := map[string][]Change{}
	var folders []string
	for _, change := range p.Changes {
		// Removals come first, since a new folder may take an old file's name.
		if change.Action == Remove {
			if err := p.remove(change.Path); err != nil {
				return err
			}
			continue
		}
		folder := path.Dir(change.Path)
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder] = append(byFolder[folder], change)
	}
	// One job for each folder: the system locks a folder to add a file, so jobs in the same
	// one would wait.
	return cmp.Or(parallel.Map(folders, func(folder string) error { return p.writeFolder(folder, byFolder[folder]) })...)
}

func (p *Plan) backUp() error {
	var replaced []Change
	for _, change := range p.Changes {
		if change.backup && change.Before != nil {
			replaced = append(replaced, change)
		}
	}
	if replaced == nil {
		return nil
	}
	p.BackupDir = trellisdir.NewBackupDir()
	return cmp.Or(parallel.Map(replaced, func(change Change) error {
		target, _, err := p.tree.Resolve(p.BackupDir + "/" + change.Path)
		if err == nil {
			err = fsx.WriteFile(p.tree.Abs(target), change.Before, 0o600)
		}
		return writeError("a backup of "+change.Path, err)
	})...)
}

// remove deletes a file, and the folders that this leaves empty.
func (p *Plan) remove(file string) error {
	if err := fsx.Remove(p.tree.Abs(file)); err != nil {
		return err
	}
	for folder := path.Dir(file); folder != "." && os.Remove(p.tree.Abs(folder)) == nil; {
		folder = path.Dir(folder)
	}
	return nil
}

func (p *Plan) writeFolder(folder string, changes []Change) error {
	if err := os.MkdirAll(p.tree.Abs(folder), 0o777); err != nil {
		return writeError(folder, err)
	}
	for _, change := range changes {
		if err := p.writeFile(change); err != nil {
			return writeError(change.Path, err)
		}
	}
	return nil
}

func (p *Plan) writeFile(change Change) error {
	return fsx.Replace(p.tree.Abs(change.Path), change.After, fsx.ReplaceOptions{
		Temp:        p.tree.Abs(tempName(change.Path)),
		Mode:        change.mode,
		IgnoreUmask: change.Action == Update,                  // an existing file keeps its mode
		Sync:        change.Action == Update && change.shared, // the team's text cannot be generated again
	})
}

// writeError names the file as the user knows it, and not the temporary file.
func writeError(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing %s: %w", name, fsx.Cause(err))
}

// tempName is the same for all files of a folder, so that the next run can find the one that a
// killed run left.
func tempName(file string) string { return path.Join(path.Dir(file), ".trellis-gen.tmp") }

// Run plans and applies, while no other run can. A nil output removes everything.
func Run(root string, out *output.Output, options Options) (*Plan, error) {
	unlock, err := trellisdir.Lock(root, "generate.flock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	plan, err := New(root, out, options)
	if err != nil {
		return nil, err
	}
	return plan, plan.Apply()
}

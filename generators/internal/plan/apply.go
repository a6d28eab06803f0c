package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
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
	if err := p.prepareHome(); err != nil {
		return err
	}
	for _, record := range lock.Parse(p.locks.pending).Records {
		if target, _, err := p.tree.Resolve(record.Path); err == nil {
			_ = os.Remove(fsx.TempBeside(p.tree.Abs(target))) // a killed run may have left it
		}
	}
	if err := p.change(); err != nil {
		return err
	}
	if err := p.replaceLock(); err != nil {
		return err
	}
	if !bytes.Equal(p.locks.local, p.locks.wantedText) {
		if err := p.putLock(localLockFile, p.locks.wantedText); err != nil {
			return err
		}
	}
	if err := p.settleHome(); err != nil {
		return err
	}
	p.Applied = true
	p.keepMemo()
	p.pruneBackups()
	return p.putLock(pendingLockFile, nil)
}

// replaceLock brings the committed lock up to date, with its receipts.
func (p *Plan) replaceLock() error {
	if err := p.addReceipt(); err != nil || p.locks.keepCommitted {
		return err
	}
	if !bytes.Equal(lock.WithLF(p.locks.committed), p.locks.wantedText) {
		if now, err := p.planner.readLock(lock.File); err != nil || !bytes.Equal(now, p.locks.committed) {
			return cmp.Or(err, changedMeanwhile(lock.File))
		}
		if err := p.putLock(lock.File, p.locks.wantedText); err != nil {
			return err
		}
	}
	return p.dropSpentReceipts()
}

func changedMeanwhile(name string) error {
	return fmt.Errorf("%s changed while this run was writing, and is left as it is; run the command again", name)
}

// putLock writes one of the lock's files, or removes it if text is empty.
func (p *Plan) putLock(name string, text []byte) error {
	target, _, err := p.tree.Resolve(name)
	if err != nil {
		return err
	}
	if target != name && target != inSourceDir(p.sourceDir, name) {
		return fmt.Errorf("%s must not be a link", name)
	}
	if len(text) > 0 {
		return writeError(name, fsx.WriteAlone(p.tree.Abs(target), p.planner.home.stored(name, text), 0o666))
	}
	if !fsx.Exists(p.tree.Abs(target)) {
		return nil // a read-only disk refuses even to remove what is not there
	}
	return fsx.Remove(p.tree.Abs(target))
}

// maxRounds bounds how often a file that keeps changing is planned again.
const maxRounds = 100

// change writes the changes, and plans again each file that someone saved since it was planned.
func (p *Plan) change() error {
	if len(p.Changes) == 0 {
		if bytes.Equal(p.locks.local, p.locks.wantedText) {
			return nil
		}
		return p.noteFound()
	}
	scratch, changes := p.tree.Scratch(), p.Changes
	fsx.Sweep(scratch)
	var announced []byte
	for round := 1; ; round++ {
		if round == 1 || !bytes.Equal(announced, p.locks.wantedText) {
			if err := p.announce(); err != nil {
				return err
			}
			announced = p.locks.wantedText
		}
		w := &writer{tree: p.tree, scratch: scratch, overtaken: map[string]*fsx.ChangedError{}}
		if err := p.backUp(changes, w); err != nil {
			return err
		}
		err := w.write(changes)
		if err = cmp.Or(p.keepDisplaced(w, round), err); err != nil || len(w.overtaken) == 0 {
			return err
		}
		if err := p.planAgain(w.overtaken); err != nil {
			return err
		}
		if len(p.Conflicts) > 0 {
			return changedMeanwhile(p.Conflicts[0].Path)
		}
		changes = slices.DeleteFunc(slices.Clone(p.Changes), func(c Change) bool { return w.overtaken[c.Path] == nil })
		if len(changes) > 0 && round == maxRounds {
			return changedMeanwhile(changes[0].Path)
		}
	}
}

// announce records what is about to be written.
func (p *Plan) announce() error {
	if err := p.noteFound(); err != nil {
		return err
	}
	p.locks.announced = append(p.locks.announced, p.locks.wantedText)
	text := p.locks.wantedText
	if p.locks.pending != nil || len(p.locks.announced) > 1 {
		text = slices.Concat(p.locks.pending, bytes.Join(p.locks.announced, nil))
	}
	return p.putLock(pendingLockFile, text)
}

func (p *Plan) keepDisplaced(w *writer, round int) error {
	var displaced []Change
	for path, changed := range w.overtaken {
		if changed.Displaced != nil {
			displaced = append(displaced, Change{Path: fmt.Sprintf("%s.%d", path, round), Before: fsx.Bytes(changed.Displaced)})
			p.backupIsPrecious = true
		}
	}
	return p.keep(displaced, w)
}

// planAgain compares some paths anew, and leaves the rest of the plan as it is.
func (p *Plan) planAgain(paths map[string]*fsx.ChangedError) error {
	tree, err := fsx.OpenTree(p.tree.Abs(".")) // the old one remembers which folders were missing
	if err != nil {
		return err
	}
	p.tree = tree
	p.planner.lookAt(tree)
	for path := range paths {
		delete(p.planner.adopt, path) // what it holds now has not moved into the source
	}
	for i := range p.comparisons {
		f := &p.comparisons[i]
		switch f.obstacle = ""; {
		case f.change == nil || paths[f.path] == nil:
		case i < len(p.files):
			*f = p.planner.compareFile(p.files[i], 0)
		default:
			*f = f.again()
		}
	}
	return p.collect()
}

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

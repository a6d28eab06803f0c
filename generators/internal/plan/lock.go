package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/gitconflict"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// This checkout's own records, beside the committed lock.
const (
	localLockFile = trellisdir.Runtime + "/generated.lock"
	// pendingLockFile exists while a run is writing, or after one was killed.
	pendingLockFile = trellisdir.Runtime + "/generated.pending"
	// foundFile lists what was there before this checkout counted it as ours.
	foundFile    = trellisdir.Runtime + "/generated.found"
	maxLockBytes = 256 << 20
)

// locks holds the committed lock and this checkout's two copies as they are on disk, and the
// lock that this run wants.
type locks struct {
	committed, local, pending []byte
	wanted                    lock.Lock
	wantedText                []byte                   // nil when cleaning
	imported                  map[lock.Record]bool     // as the lock, or a killed run, has them
	announced                 [][]byte                 // what this run has added to pending
	receipts                  map[string][]lock.Record // by path; see imported.go
	keepCommitted             bool
	// fromIndex is set where the lock was deleted, and git's copy stands in for it.
	fromIndex bool
}

// readLocks fills l, and collects in p.owned the records that count.
func (p *planner) readLocks(l *locks) (committed lock.Lock, err error) {
	var errs [4]error
	l.committed, errs[0] = p.readLock(lock.File)
	l.local, errs[1] = p.readLocalLock(l.committed)
	l.pending, errs[2] = p.readLock(pendingLockFile)
	l.receipts, errs[3] = p.readReceipts()
	if err := errors.Join(errs[:]...); err != nil {
		return committed, err
	}
	committed = lock.ParseInPlace(l.committed)
	if l.committed == nil && l.local != nil { // cleaning removes both
		committed, l.fromIndex = p.lockInGit("")
	}
	l.dropUndoneImports(&committed)
	p.upgrading = committed.Revision < output.Revision
	if committed.Revision > output.Revision {
		return committed, fmt.Errorf(
			"%s has output revision %d, from a newer trellis-gen than this one (revision %d); upgrade trellis-gen",
			lock.File, committed.Revision, output.Revision)
	}
	l.imported = map[lock.Record]bool{}
	maps.Copy(l.imported, committed.Imported)
	maps.Copy(l.imported, lock.Parse(l.pending).Imported)
	p.owned, p.ownedInOrder = make(map[string][]lock.Record, len(committed.Records)), committed.Records
	p.merged = map[lock.Record]bool{}
	hashes := map[lock.Record]string{} // by subject, for the paths with several records
	for i, record := range committed.Records {
		known := p.owned[record.Path]
		if known == nil {
			p.owned[record.Path] = committed.Records[i : i+1 : i+1] // most paths have one record
			continue
		}
		p.owned[record.Path] = append(known, record)
		if len(known) == 1 {
			hashes[known[0].Subject()] = known[0].Hash
		}
		if hash, listed := hashes[record.Subject()]; listed && hash != record.Hash {
			p.merged[record.Subject()] = true
		}
		hashes[record.Subject()] = record.Hash
	}
	return committed, p.addOwnRecords(l, committed)
}

func (p *planner) readLock(name string) ([]byte, error) {
	data, err := fsx.ReadFile(p.tree, name, maxLockBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return p.home.update(data), err
}

// readLocalLock holds no second copy of the committed lock, which this checkout's usually equals.
func (p *planner) readLocalLock(committed []byte) ([]byte, error) {
	if stored, _, err := fsx.Store(p.tree, localLockFile, maxLockBytes); err == nil && len(committed) > 0 &&
		fsx.Same(stored, fsx.Bytes(committed)) {
		return committed, nil
	}
	return p.readLock(localLockFile)
}

// lockInGit returns the lock as a revision has it, or as the index does for "".
func (p *planner) lockInGit(revision string) (found lock.Lock, ok bool) {
	blob := git.Blob{Revision: revision, Path: inSourceDir(p.sourceDir, lock.File)}
	git.ReadBlobs(p.tree.Abs("."), []git.Blob{blob}, maxLockBytes, func(_ int, text []byte) { found, ok = lock.Parse(text), true })
	return found, ok
}

// LockDeleted reports whether the plan was made without a lock, though the last commit has one.
func (p *Plan) LockDeleted() bool {
	if p.locks.committed != nil || p.locks.fromIndex {
		return false
	}
	_, inLastCommit := p.planner.lockInGit("HEAD")
	return inLastCommit
}

// describedBy reports whether a lock that is not the wanted text will do all the same.
//
// Git merges the lock by keeping the lines of both branches. That leaves another order, extra
// hashes, and lines that one branch had dropped. If both branches changed one output, the
// merged output's hash is in neither. None of this does harm, since comparing the outputs shows
// whether they are right.
func (p *Plan) describedBy(have lock.Lock) bool {
	if p.locks.fromIndex || gitconflict.Parse(p.locks.committed).Conflicts != nil || len(p.Abandoned) > 0 {
		return false
	}
	listed, extra := text.SetOf(have.Records), subjectsOf(have.Records)
	for _, record := range p.locks.wanted.Records {
		if !listed[record] && !p.planner.merged[record.Subject()] {
			return false
		}
		delete(extra, record.Subject())
	}
	return len(extra) == 0 || len(p.Drift()) == 0
}

// lockedName returns the name under which the lock knows an output that has this hash now. Links
// may give one file to several clients, and we may last have written it under another one's name.
func (p *planner) lockedName(name, target, hash string) string {
	if p.wrote(name, lock.Whole, hash) {
		return name
	}
	names := p.lockedNames()[target]
	if i := slices.IndexFunc(names, func(other string) bool { return p.wrote(other, lock.Whole, hash) }); i >= 0 {
		return names[i]
	}
	if names == nil || p.tracks(name, lock.Whole) {
		return name
	}
	return names[0]
}

func (p *planner) namesByTarget() map[string][]string {
	names := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(p.owned)) {
		if target, _, err := p.tree.Resolve(name); err == nil && p.tracks(name, lock.Whole) {
			names[target] = append(names[target], name)
		}
	}
	return names
}

// wrote reports whether any lock lists this hash for the path.
func (p *planner) wrote(path string, kind lock.Kind, hash string) bool {
	return slices.Contains(p.owned[path], lock.Record{Path: path, Kind: kind, Hash: hash})
}

func (p *planner) tracks(path string, kind lock.Kind) bool {
	return slices.ContainsFunc(p.owned[path], func(record lock.Record) bool { return record.Kind == kind })
}

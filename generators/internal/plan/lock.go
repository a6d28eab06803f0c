package plan

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// This checkout's own records, beside the committed lock.
const (
	localLockFile = trellisdir.Runtime + "/generated.lock"
	// pendingLockFile exists while a run is writing, or after one was killed.
	pendingLockFile = trellisdir.Runtime + "/generated.pending"
	maxLockBytes    = 256 << 20
)

// locks holds the committed lock and this checkout's two copies as they are on disk, and the
// lock that this run wants.
type locks struct {
	committed, local, pending []byte
	wanted                    lock.Lock
	wantedText                []byte // nil when cleaning
	keepCommitted             bool
}

// readLocks fills l, and collects in p.owned the records of all three files.
func (p *planner) readLocks(l *locks) (committed lock.Lock, err error) {
	var errs [3]error
	l.committed, errs[0] = p.readLock(lock.File)
	l.local, errs[1] = p.readLock(localLockFile)
	l.pending, errs[2] = p.readLock(pendingLockFile)
	if err := errors.Join(errs[:]...); err != nil {
		return committed, err
	}
	committed = lock.Parse(l.committed)
	if committed.Revision > output.Revision {
		return committed, fmt.Errorf(
			"%s has output revision %d, from a newer trellis-gen than this one (revision %d); upgrade trellis-gen",
			lock.File, committed.Revision, output.Revision)
	}
	p.owned = make(map[string][]lock.Record, len(committed.Records))
	p.merged = map[string]bool{}
	for i, record := range committed.Records {
		known := p.owned[record.Path]
		if known == nil {
			p.owned[record.Path] = committed.Records[i : i+1 : i+1] // most paths have one record
			continue
		}
		p.owned[record.Path] = append(known, record)
		isText := func(r lock.Record) bool { return r.Key == "" }
		differs := func(other lock.Record) bool { return isText(other) && other.Hash != record.Hash }
		if isText(record) && slices.ContainsFunc(known, differs) {
			p.merged[record.Path] = true
		}
	}
	for _, own := range [][]byte{l.local, l.pending} {
		if !bytes.Equal(own, l.committed) {
			for _, record := range lock.Parse(own).Records {
				p.owned[record.Path] = append(p.owned[record.Path], record)
			}
		}
	}
	return committed, nil
}

func (p *planner) readLock(name string) ([]byte, error) {
	data, err := fsx.ReadFile(p.tree, name, maxLockBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// describes reports whether a lock lists exactly the wanted outputs.
//
// Git merges the lock by keeping the lines of both branches, which leaves extra hashes and
// another order; those do no harm. If both branches changed one output, the merged output's
// hash is in neither. Then comparing the file itself shows whether it is right, unless it is
// git-ignored and may be absent.
func (p *planner) describes(have, wanted lock.Lock, ignored bool) bool {
	listed, subjects := map[lock.Record]bool{}, map[lock.Record]bool{}
	for _, record := range have.Records {
		listed[record] = true
		record.Hash = ""
		subjects[record] = true
	}
	for _, record := range wanted.Records {
		if !listed[record] && (!p.merged[record.Path] || ignored && !p.unmodified()[record.Path]) {
			return false
		}
		record.Hash = ""
		delete(subjects, record)
	}
	return len(subjects) == 0
}

// wrote reports whether any lock lists this hash for the path.
func (p *planner) wrote(path string, kind lock.Kind, hash string) bool {
	return slices.Contains(p.owned[path], lock.Record{Path: path, Kind: kind, Hash: hash})
}

func (p *planner) tracks(path string, kind lock.Kind) bool {
	return slices.ContainsFunc(p.owned[path], func(record lock.Record) bool { return record.Kind == kind })
}

// cameFromMerge reports whether text that no lock lists comes from a merge of two of
// our versions, and not from an edit since. target is where path leads.
func (p *planner) cameFromMerge(path, target string, found, wanted []byte) bool {
	return block.GitLeftConflict(found, wanted) || p.merged[path] && p.unmodified()[target]
}

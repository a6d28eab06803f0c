package plan

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// Git moves the lock with the source, so the lock says what is ours. This checkout's own
// records do not move. They are for what git leaves behind: ignored and uncommitted outputs,
// and the work of a killed run. So one that the lock does not repeat counts only if
//
//   - the disk still has what it describes, and
//   - where git's index has that too, the lock names its subject and the last commit's lock
//     has the record;
//   - where the index does not, the lock names its subject or this checkout made the thing.
//
// What this checkout did not make is listed in foundFile. It may be the team's, taken over by
// an import that has since been undone.

// A doubt is the own records of one path that the lock does not repeat.
type doubt struct {
	path, target string
	records      []lock.Record
	inIndex      map[lock.Record]bool
}

// addOwnRecords adds to p.owned the own records that count. While they equal the lock, or
// describe nothing that is on disk, it does not run git.
func (p *planner) addOwnRecords(l *locks, committed lock.Lock) error {
	inLock := sync.OnceValue(func() map[lock.Record]bool { return text.SetOf(committed.Records) })
	doubted := map[string][]lock.Record{}
	for _, text := range [][]byte{l.local, l.pending} {
		if bytes.Equal(text, l.committed) {
			continue
		}
		for _, record := range lock.Parse(text).Records {
			if !inLock()[record] {
				doubted[record.Path] = append(doubted[record.Path], record)
			}
		}
	}
	doubts := parallel.Map(slices.Collect(maps.Keys(doubted)), func(path string) doubt { return p.onDisk(path, doubted[path]) })
	doubts = slices.DeleteFunc(doubts, func(d doubt) bool { return !slices.ContainsFunc(d.records, isContent) })
	if len(doubts) == 0 {
		return nil
	}
	foundText, err := p.readLock(foundFile)
	if err != nil {
		return err
	}
	found, inLastCommit := subjectsOf(lock.Parse(foundText).Records), p.askGit(doubts)
	p.mayBeOnlyCopy = map[string]bool{}
	for _, d := range doubts {
		named := subjectsOf(p.owned[d.path])
		counted := slices.DeleteFunc(d.records, func(record lock.Record) bool {
			if d.inIndex[record] {
				return !named[record.Subject()] || !inLastCommit[record]
			}
			return !named[record.Subject()] && found[record.Subject()]
		})
		if slices.ContainsFunc(counted, isContent) {
			p.owned[d.path], p.ownedInOrder = append(p.owned[d.path], counted...), nil
			p.mayBeOnlyCopy[d.target] = slices.ContainsFunc(counted, func(r lock.Record) bool { return found[r.Subject()] })
		}
	}
	return nil
}

// isContent is false for a record that only says that we made a file or container.
func isContent(record lock.Record) bool {
	return record.Key != createdKey && !claimOf(record).IsMark()
}

func (p *planner) onDisk(path string, records []lock.Record) doubt {
	target, _, err := p.resolve(path)
	if err != nil {
		return doubt{}
	}
	content, err := fsx.ReadFile(p.tree, target, output.MaxBytes)
	if err != nil {
		return doubt{} // comparing the path reports it, if it matters
	}
	return doubt{path: path, target: target, records: heldBy(content, records)}
}

// askGit fills each doubt's inIndex, and returns the records of the last commit's lock.
func (p *planner) askGit(doubts []doubt) map[lock.Record]bool {
	blobs := make([]git.Blob, len(doubts), len(doubts)+1)
	for i, d := range doubts {
		blobs[i].Path = d.target
	}
	blobs = append(blobs, git.Blob{Revision: "HEAD", Path: inSourceDir(p.sourceDir, lock.File)})
	inLastCommit := map[lock.Record]bool{}
	git.ReadBlobs(p.tree.Abs("."), blobs, maxLockBytes, func(i int, content []byte) {
		if i < len(doubts) {
			doubts[i].inIndex = text.SetOf(heldBy(content, doubts[i].records))
		} else {
			inLastCommit = text.SetOf(lock.Parse(content).Records)
		}
	})
	return inLastCommit
}

// heldBy returns those of one path's records that describe something in content.
func heldBy(content []byte, records []lock.Record) (held []lock.Record) {
	byKind := map[lock.Kind][]lock.Record{}
	for _, record := range records {
		byKind[record.Kind] = append(byKind[record.Kind], record)
	}
	for kind, records := range byKind {
		path, present := records[0].Path, map[merge.Claim]bool{}
		switch kind {
		case lock.Whole, lock.Block:
			ours := content
			if kind == lock.Block {
				at, _ := block.Find(path, content) // a broken block matches no hash
				ours, present[merge.Claim{Key: createdKey}] = content[at.Start:at.End], true
			}
			for _, hash := range meaning.Hashes(path, kind, ours) {
				present[merge.Claim{Hash: hash}] = true
			}
		default:
			present = text.SetOf(merge.Held(path, merge.Format(kind), content, claimsOf(records)))
		}
		held = append(held, slices.DeleteFunc(records, func(record lock.Record) bool { return !present[claimOf(record)] })...)
	}
	return held
}

// noteFound brings foundFile up to date, before any own record names what this run takes over.
func (p *Plan) noteFound() error {
	before, err := p.planner.readLock(foundFile)
	if err != nil {
		return err
	}
	earlier := lock.Parse(before).Records
	wasFound, wasAdopted, wasOurs := subjectsOf(earlier), p.planner.home.adoptedFiles(earlier), p.ownSubjects()
	found := lock.Lock{Records: p.planner.home.leftBehind(before)}
	dropped := sync.OnceValue(func() map[string]lock.Record { return p.droppedByTarget(wasOurs) })
	for _, f := range p.comparisons {
		if f.change != nil && f.change.Action == Create {
			continue
		}
		added := subjectsOf(f.added)
		for _, record := range f.records {
			subject, was := record.Subject(), record.Subject()
			if record.Kind == lock.Whole && len(wasOurs) > 0 && !wasOurs[subject] {
				was = cmp.Or(dropped()[f.path], subject) // a link may have given the file another name
			}
			importedEdit := f.change == nil && record.Key == "" && !p.planner.wrote(was.Path, record.Kind, record.Hash)
			if !added[subject] && isContent(record) && (wasFound[subject] || wasFound[was] || wasAdopted[f.path] ||
				(!wasOurs[was] || importedEdit) && !p.planner.home.saysGenerated(record)) {
				subject.Hash = "found"
				found.Records = append(found.Records, subject)
			}
		}
	}
	var text []byte
	if found.Records != nil {
		text = found.Bytes()
	}
	if bytes.Equal(text, before) {
		return nil
	}
	return p.putLock(foundFile, text)
}

// droppedByTarget returns the whole files among subjects that leave the lock, by where their links lead.
func (p *Plan) droppedByTarget(subjects map[lock.Record]bool) map[string]lock.Record {
	dropped, wanted := map[string]lock.Record{}, subjectsOf(p.locks.wanted.Records)
	for subject := range subjects {
		if subject.Kind != lock.Whole || wanted[subject] {
			continue
		}
		if target, _, err := p.tree.Resolve(subject.Path); err == nil && subject.Path > dropped[target].Path {
			dropped[target] = subject
		}
	}
	return dropped
}

// ownSubjects returns the subjects of the own records that count.
func (p *Plan) ownSubjects() map[lock.Record]bool {
	own := text.SetOf(lock.Parse(slices.Concat(p.locks.local, p.locks.pending)).Records)
	subjects := make(map[lock.Record]bool, len(own))
	for _, records := range p.planner.owned {
		for _, record := range records {
			if own[record] {
				subjects[record.Subject()] = true
			}
		}
	}
	return subjects
}

func subjectsOf(records []lock.Record) map[lock.Record]bool {
	subjects := make(map[lock.Record]bool, len(records))
	for _, record := range records {
		subjects[record.Subject()] = true
	}
	return subjects
}

func claimOf(record lock.Record) merge.Claim { return merge.Claim{Key: record.Key, Hash: record.Hash} }

func claimsOf(records []lock.Record) []merge.Claim {
	claims := make([]merge.Claim, len(records))
	for i, record := range records {
		claims[i] = claimOf(record)
	}
	return claims
}

// Owned returns the records, by path, of all that counted as ours when the plan was made.
func (p *Plan) Owned() map[string][]lock.Record { return p.planner.owned }

package plan

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// compareFile takes the file's checksum in the memo, or zero.
func (p *planner) compareFile(file *output.File, inMemo uint32) comparison {
	if file.Copied != nil && file.Copied.Size() > maxWholeBytes {
		if f, judged := p.compareLarge(file); judged {
			return f
		}
	}
	buffers := bufferPool.Get().(*fileBuffers)
	defer bufferPool.Put(buffers)
	wanted, err := file.BytesIn(&buffers.wanted)
	if err != nil {
		return withoutContent(file, err)
	}
	owned := p.owned[file.Path]
	if inMemo != 0 && len(owned) == 1 && checksumOf(file, wanted, owned[0].Hash, &buffers.found) == inMemo &&
		p.isAsWritten(file, owned, owned[0].Hash, wanted, &buffers.found) {
		return comparison{path: file.Path, records: owned, asWritten: true, checksum: inMemo}
	}
	hash := buffers.recent.of(file, wanted, p.hashOfWanted)
	f := comparison{path: file.Path, records: owned, asWritten: true}
	if !p.isAsWritten(file, owned, hash, wanted, &buffers.found) {
		f = p.compareClosely(file, wanted, hash, &buffers.found)
	}
	f.checksum = checksumOf(file, wanted, hash, &buffers.found)
	return f
}

// compareClosely follows links, and judges a file that is missing or not as wanted.
func (p *planner) compareClosely(file *output.File, wanted []byte, hash string, scratch *bytes.Buffer) comparison {
	f, change, info := p.locate(file, hash)
	if f.err != nil {
		return f
	}
	if info != nil {
		found, err := p.readInto(scratch, f.path, info)
		if err != nil {
			f.err = err
			return f
		}
		sameText := bytes.Equal(found, wanted) || !file.Verbatim && bytes.Equal(lock.WithLF(found), lock.WithLF(wanted))
		if sameText && change.mode == info.Mode().Perm() {
			return f
		}
		foundHash := p.hash(file, found)
		name := p.lockedName(file.Path, f.path, foundHash)
		tracked := p.tracks(name, lock.Whole)
		if !sameText && !file.Verbatim && foundHash == hash && !p.mayBeMisread(file) {
			if !tracked && !p.mayReplace(file.Path, f.path) {
				f.records = nil // it says the same as ours would, and stays the team's
			}
			return f
		}
		change.Action, change.Before = Update, fsx.SeenIn(p.tree, f.path, fsx.Bytes(found).Sum())
		change.backup = foundHash != hash && !p.wrote(name, lock.Whole, foundHash) && !p.wroteFile(name, found)
		if change.backup && !p.mayReplace(file.Path, f.path) &&
			(!tracked || !p.changedByTools(name, f.path, lock.Whole, found, wanted)) {
			f.conflicts = []Conflict{{
				Path: f.path, Source: file.Source, Edited: tracked, Before: change.Before, After: contentOf(file, wanted),
			}}
			return f
		}
		change.backup = change.backup || !file.Verbatim && meaning.DropsComment(file.Path, found, wanted)
	}
	change.After = contentOf(file, wanted)
	f.change = new(change)
	return f
}

// locate starts the comparison of a file, and the change that would create it. info is nil if
// there is no such file yet.
func (p *planner) locate(file *output.File, hash string) (f comparison, create Change, info fs.FileInfo) {
	f.records = []lock.Record{{Path: file.Path, Kind: lock.Whole, Hash: hash}}
	f.path, info, f.err = p.resolve(file.Path)
	if blocked, ok := errors.AsType[*fs.PathError](f.err); ok && errors.Is(f.err, fsx.ErrNotFolder) {
		f.obstacle, f.err = blocked.Path, nil
	} else if info != nil && info.IsDir() {
		f.obstacle, info = f.path, nil
	} else if p.vacated[f.path] {
		info = nil
	}
	mode := fs.FileMode(0o666)
	if info != nil {
		mode = info.Mode().Perm()
	}
	return f, Change{Action: Create, Path: f.path, Source: file.Source, mode: modeFor(file, mode), ignorable: !file.Tracked}, info
}

// mayBeMisread reports whether an earlier release wrote the file, with quotes that its client would keep.
func (p *planner) mayBeMisread(file *output.File) bool {
	return file.ByLine && p.upgrading && p.tracks(file.Path, lock.Whole)
}

// hash is what the lock records of a file: what it says, or the bytes of a copied one.
func (p *planner) hash(file *output.File, content []byte) string {
	if file.Verbatim {
		return lock.Hash(content)
	}
	return p.meaning.Hash(file.Path, content)
}

// hashOfWanted is hash, which need not parse a file that is known to hold just some values.
func (p *planner) hashOfWanted(file *output.File, wanted []byte) string {
	if values, ok := file.Layout.(output.Values); ok {
		if hash := meaning.HashOfFields(file.Path, values.Fields()); hash != "" {
			return hash
		}
	}
	return p.hash(file, wanted)
}

// wroteFile reports whether a lock lists these bytes for the path, or what they say.
func (p *planner) wroteFile(path string, content []byte) bool {
	return p.wrote(path, lock.Whole, lock.Hash(content)) || p.wrote(path, lock.Whole, p.meaning.Hash(path, content))
}

// modeFor changes only the executable bits of a file's mode.
func modeFor(file *output.File, mode fs.FileMode) fs.FileMode {
	switch executable := mode&0o100 != 0; {
	case runtime.GOOS == "windows": // it has no such bit
	case file.Executable && !executable:
		mode |= (mode & 0o444) >> 2 // whoever may read it
	case !file.Executable && executable && file.Verbatim: // only on copied files: some mounts set it on all
		mode &^= 0o111
	}
	return mode
}

func (p *planner) readInto(buffer *bytes.Buffer, path string, info fs.FileInfo) ([]byte, error) {
	if !info.Mode().IsRegular() || info.Size() > output.MaxBytes {
		return nil, errors.New("what is there is no file of ours; move it")
	}
	buffer.Reset()
	buffer.Grow(int(info.Size()))
	return fsx.ReadInto(buffer.AvailableBuffer()[:info.Size()], p.tree.Abs(path))
}

// compareStale adds to wanted the removal of stale outputs: those that a lock lists, or that import
// took over, and that are no longer generated.
func (p *planner) compareStale(wanted []comparison) []comparison {
	if len(p.options.Adopt)+len(p.options.Claims) == 0 && p.allOwnedAreIn(wanted) {
		return wanted
	}
	stale := maps.Clone(p.owned)
	for _, path := range p.options.Adopt {
		stale[path] = nil
	}
	for path := range p.options.Claims {
		stale[path] = []lock.Record{{Path: path, Kind: lock.Kind(merge.JSONC)}}
		if strings.HasSuffix(path, ".toml") {
			stale[path][0].Kind = lock.Kind(merge.TOML)
		}
	}
	for _, f := range wanted {
		delete(stale, f.path)
		if len(f.records) > 0 {
			delete(stale, f.records[0].Path)
		}
	}
	released := p.release(stale)
	if len(stale) == 0 {
		return wanted
	}
	inUse := make(map[string]string, len(wanted))
	for _, f := range wanted {
		inUse[strings.ToLower(f.path)] = f.path
	}
	return compareAll(wanted, slices.Sorted(maps.Keys(stale)), func(path string) comparison {
		target, info, err := p.resolve(path)
		if err != nil || info == nil || info.IsDir() {
			return comparison{} // gone, or out of reach
		}
		if other := inUse[strings.ToLower(target)]; p.isSameFile(other, target, info) {
			return p.compareRespelled(path, target, other, info)
		}
		if released[target] {
			return p.compareReleased(target)
		}
		for _, record := range stale[path] {
			if record.Kind == lock.Block {
				return p.compareSharedText(path, nil)
			} else if record.Kind != lock.Whole {
				return p.compareMerge(&output.Merge{Path: path, Format: merge.Format(record.Kind)})
			}
		}
		return p.compareStaleFile(path, target, info)
	})
}

func (p *planner) compareStaleFile(path, target string, info fs.FileInfo) comparison {
	if removal := p.removalOfLarge(path, target, info); removal != nil {
		return comparison{path: target, change: removal}
	}
	buffers := bufferPool.Get().(*fileBuffers)
	defer bufferPool.Put(buffers)
	found, err := p.readInto(&buffers.found, target, info)
	if err != nil {
		return comparison{path: target, abandoned: true}
	}
	ours := p.wroteFile(path, found)
	if !ours && !p.mayReplace(path, target) && !p.changedByTools(path, target, lock.Whole, found, nil) {
		return comparison{path: target, abandoned: true}
	}
	backup := !ours || meaning.DropsComment(path, found, nil)
	before := fsx.SeenIn(p.tree, target, fsx.Bytes(found).Sum())
	return comparison{path: target, change: &Change{Action: Remove, Path: target, Before: before, backup: backup}}
}

package plan

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// fileBuffers hold the wanted and the found content of one file. They are reused, so that
// comparing an unchanged file allocates nothing.
type fileBuffers struct{ wanted, found bytes.Buffer }

var bufferPool = sync.Pool{New: func() any { return new(fileBuffers) }}

func (p *planner) compareFile(file *output.File) (f comparison) {
	buffers := bufferPool.Get().(*fileBuffers)
	defer bufferPool.Put(buffers)
	wanted, err := file.BytesIn(&buffers.wanted)
	if err != nil {
		return comparison{path: file.Path, err: err}
	}
	f.records = []lock.Record{{Path: file.Path, Kind: lock.Whole, Hash: p.hash(file, wanted)}}
	var info fs.FileInfo
	f.path, info, f.err = p.resolve(file.Path)
	if blocked, ok := errors.AsType[*fs.PathError](f.err); ok && errors.Is(f.err, fsx.ErrNotFolder) {
		f.obstacle, f.err = blocked.Path, nil
	} else if info != nil && info.IsDir() {
		f.obstacle, info = f.path, nil
	} else if p.vacated[f.path] {
		info = nil
	}
	if f.err != nil {
		return f
	}
	change := Change{Action: Create, Path: f.path, Source: file.Source, mode: modeFor(file, info), ignorable: !file.Tracked}
	if info != nil {
		found, err := p.readInto(&buffers.found, f.path, info)
		if err != nil {
			f.err = err
			return f
		}
		sameText := bytes.Equal(found, wanted) || !file.Verbatim && bytes.Equal(lock.WithLF(found), lock.WithLF(wanted))
		tracked := p.tracks(file.Path, lock.Whole)
		if !sameText && !p.mayBeMisread(file) && p.hasValue(file, found, f.records[0].Hash) {
			if !tracked && !p.mayReplace(file.Path, f.path) {
				f.records = nil // it says the same as ours would, and stays the team's
			}
			return f
		}
		if sameText && change.mode == info.Mode().Perm() {
			return f
		}
		change.Action, change.Before = Update, bytes.Clone(found)
		change.backup = lock.Hash(found) != lock.Hash(wanted) && !p.wroteFile(file.Path, found) &&
			!p.hasValue(file, found, f.records[0].Hash)
		if change.backup && !p.mayReplace(file.Path, f.path) &&
			(!tracked || !p.changedByTools(file.Path, f.path, lock.Whole, found, wanted)) {
			f.conflicts = []Conflict{{
				Path: f.path, Source: file.Source, Edited: tracked, Before: change.Before, After: bytes.Clone(wanted),
			}}
			return f
		}
	}
	change.After = wanted
	change.backup = change.backup || !file.Verbatim && meaning.DropsComment(file.Path, change.Before, wanted)
	if file.LayOut != nil {
		change.After = bytes.Clone(wanted) // the buffer goes back to the pool
	}
	f.change = new(change)
	return f
}

// hasValue reports whether content says what the hash stands for. A copied file has only its bytes.
func (p *planner) hasValue(file *output.File, content []byte, hash string) bool {
	return !file.Verbatim && p.hash(file, content) == hash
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

// wroteFile reports whether a lock lists these bytes for the path, or what they say.
func (p *planner) wroteFile(path string, content []byte) bool {
	return p.wrote(path, lock.Whole, lock.Hash(content)) || p.wrote(path, lock.Whole, p.meaning.Hash(path, content))
}

// modeFor keeps an existing file's mode, and changes only its executable bits.
func modeFor(file *output.File, existing fs.FileInfo) fs.FileMode {
	mode := fs.FileMode(0o666)
	if existing != nil {
		mode = existing.Mode().Perm()
	}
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

// compareStale plans the removal of stale outputs: those that a lock lists, or that import
// took over, and that are no longer generated.
func (p *planner) compareStale(wanted []comparison) []comparison {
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
	if len(stale) == 0 {
		return nil
	}
	inUse := make(map[string]string, len(wanted))
	for _, f := range wanted {
		inUse[strings.ToLower(f.path)] = f.path
	}
	return compareAll(slices.Sorted(maps.Keys(stale)), func(path string) comparison {
		target, info, err := p.resolve(path)
		if err != nil || info == nil || info.IsDir() {
			return comparison{} // gone, or out of reach
		}
		if other := inUse[strings.ToLower(target)]; p.isSameFile(other, target, info) {
			return p.compareRespelled(path, target, other, info)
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
	found, err := p.readInto(new(bytes.Buffer), target, info)
	if err != nil {
		return comparison{path: target, abandoned: true}
	}
	ours := p.wroteFile(path, found)
	if !ours && !p.mayReplace(path, target) && !p.changedByTools(path, target, lock.Whole, found, nil) {
		return comparison{path: target, abandoned: true}
	}
	backup := !ours || meaning.DropsComment(path, found, nil)
	return comparison{path: target, change: &Change{Action: Remove, Path: target, Before: found, backup: backup}}
}

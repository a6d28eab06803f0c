package plan

import (
	"bytes"
	"io"
	"io/fs"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A plan holds the bytes of no file that is wholly ours, so its size does not depend on theirs.
// It lays such a file out again to write it, and remembers only the sum of what was on disk.

// fileBuffers hold the wanted and the found content of one file. They are reused, so that
// comparing an unchanged file allocates nothing.
type fileBuffers struct {
	wanted, found bytes.Buffer
	recent        recentHashes
}

var bufferPool = sync.Pool{New: func() any { return new(fileBuffers) }}

// laidOut is the content of a file that a template makes.
type laidOut struct {
	file *output.File
	size int64
}

func (l laidOut) Size() int64 { return l.size }

func (l laidOut) WriteTo(w io.Writer) (int64, error) {
	buffers := bufferPool.Get().(*fileBuffers)
	defer bufferPool.Put(buffers)
	content, err := l.file.BytesIn(&buffers.wanted)
	if err != nil {
		return 0, err
	}
	return fsx.Bytes(content).WriteTo(w)
}

// contentOf gives the bytes of a file again, after wanted has gone back to the pool.
func contentOf(file *output.File, wanted []byte) fsx.Content {
	switch _, isHeld := file.Copied.(fsx.Bytes); {
	case isHeld:
		return file.Copied
	case file.Copied != nil: // it may be saved again before we copy it
		return &fsx.Seen{Content: file.Copied, Sum: fsx.Bytes(wanted).Sum()}
	case file.Layout != nil:
		return laidOut{file, int64(len(wanted))}
	}
	return fsx.Bytes(file.Content)
}

// withoutContent is the comparison of a file whose bytes cannot be had. An asset is read only
// when it is needed, so its source may have changed or gone since it was loaded.
func withoutContent(file *output.File, err error) comparison {
	if file.Copied != nil {
		err = schemas.Diagnostics{trellisdir.ReadError(file.Source, err).WithHint("run the command again")}
	}
	return comparison{path: file.Path, err: err}
}

// orNone is content, or no file if that is nil.
func orNone(content []byte) fsx.Content {
	if content == nil {
		return nil
	}
	return fsx.Bytes(content)
}

func sameContent(a, b fsx.Content) bool {
	return a == nil && b == nil || a != nil && b != nil && fsx.Same(a, b)
}

// maxWholeBytes is the size above which an asset is compared piece by piece.
const maxWholeBytes = 1 << 20

// digest reads content once, for its hash in the lock and its sum.
func digest(content fsx.Content) (*fsx.Seen, string, error) {
	var summer fsx.Summer
	hash, err := lock.HashOf(content, &summer)
	return &fsx.Seen{Content: content, Sum: summer.Sum()}, hash, err
}

// compareLarge compares an asset without holding it. It does not judge one that someone edited.
func (p *planner) compareLarge(file *output.File) (f comparison, judged bool) {
	wanted, hash, err := digest(file.Copied)
	if err != nil {
		return withoutContent(file, err), true
	}
	f, change, info := p.locate(file, hash)
	if f.err != nil {
		return f, true
	}
	if info != nil {
		found, _, err := fsx.Store(p.tree, f.path, output.MaxBytes)
		if err != nil {
			return f, false
		}
		if change.mode == info.Mode().Perm() && fsx.Same(found, wanted) {
			return f, true
		}
		before, foundHash, err := digest(found)
		if err != nil || foundHash != hash && !p.wrote(file.Path, lock.Whole, foundHash) {
			return f, false
		}
		change.Action, change.Before = Update, before
	}
	change.After = wanted
	f.change = &change
	return f, true
}

// removalOfLarge plans to remove a large file that is as we wrote it, without holding it.
func (p *planner) removalOfLarge(path, target string, info fs.FileInfo) *Change {
	if info.Size() <= maxWholeBytes {
		return nil
	}
	found, _, err := fsx.Store(p.tree, target, output.MaxBytes)
	if err != nil {
		return nil
	}
	before, hash, err := digest(found)
	if err != nil || !p.wrote(path, lock.Whole, hash) {
		return nil
	}
	return &Change{Action: Remove, Path: target, Before: before}
}

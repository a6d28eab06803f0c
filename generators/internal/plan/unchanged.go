package plan

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// In most runs nearly every output is right already. This file has the quick answers for those.

// isAsWritten reports whether the lock has just this hash for a file, and the disk these bytes.
func (p *planner) isAsWritten(file *output.File, owned []lock.Record, hash string, wanted []byte, scratch *bytes.Buffer) bool {
	var isRightMode func(fs.FileMode) bool
	if file.Executable || file.Verbatim {
		isRightMode = func(mode fs.FileMode) bool { return modeFor(file, mode) == mode }
	}
	return len(owned) == 1 && owned[0] == lock.Record{Path: file.Path, Kind: lock.Whole, Hash: hash} &&
		p.vacated == nil && !p.isInSource(file.Path) && p.tree.Holds(file.Path, wanted, scratch, isRightMode)
}

// allOwnedAreIn reports whether nothing is stale. No two outputs have one path.
func (p *planner) allOwnedAreIn(wanted []comparison) bool {
	count := 0
	for i := range wanted {
		if f := &wanted[i]; f.asWritten || len(f.records) > 0 && p.owned[f.records[0].Path] != nil {
			count++
		}
	}
	return count == len(p.owned)
}

// wantsOwned reports whether the comparisons have just the records that are owned.
func (p *planner) wantsOwned(wanted []comparison) bool {
	for i := range wanted {
		f := &wanted[i]
		if !f.asWritten && len(f.records) > 0 && !maps.Equal(text.SetOf(f.records), text.SetOf(p.owned[f.records[0].Path])) {
			return false
		}
	}
	return p.allOwnedAreIn(wanted)
}

// recentHashes remembers the hashes of the last few files. An item's copies are compared in
// a row, and several clients often get the same bytes.
type recentHashes struct {
	files [4]hashedFile
	next  int
}

type hashedFile struct {
	extension string
	verbatim  bool
	content   []byte
	hash      string
}

// of returns what hash would, for a file with that content.
func (r *recentHashes) of(file *output.File, content []byte, hash func(*output.File, []byte) string) string {
	const maxRememberedBytes = 64 << 10
	if len(content) == 0 || len(content) > maxRememberedBytes {
		return hash(file, content)
	}
	extension := path.Ext(file.Path)
	if i := slices.IndexFunc(r.files[:], func(f hashedFile) bool {
		return bytes.Equal(f.content, content) && f.extension == extension && f.verbatim == file.Verbatim
	}); i >= 0 {
		return r.files[i].hash
	}
	oldest := &r.files[r.next]
	*oldest = hashedFile{extension, file.Verbatim, append(oldest.content[:0], content...), hash(file, content)}
	r.next = (r.next + 1) % len(r.files)
	return oldest.hash
}

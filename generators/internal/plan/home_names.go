package plan

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// A variable may move a client's folder between two runs. So the lock files of a home name each
// file by where it really is, and get the compiler's names only in memory. What lies in a folder
// that the client has left is then a stale output like any other.

// stored returns a lock's text as it is kept on disk.
func (h *home) stored(name string, text []byte) []byte {
	if h == nil || name == homeFile {
		return text
	}
	return renamed(text, func(record lock.Record) string { return h.storedName(record.Path) })
}

// update undoes stored, for the folders as they are now.
func (h *home) update(text []byte) []byte {
	if h == nil {
		return text
	}
	return renamed(text, func(record lock.Record) string { return h.nameNow(record.Path, record.Kind) })
}

func renamed(text []byte, rename func(lock.Record) string) []byte {
	if text == nil {
		return nil
	}
	parsed := lock.Parse(text)
	for i, record := range parsed.Records {
		parsed.Records[i].Path = rename(record)
	}
	return parsed.Bytes()
}

func (h *home) storedName(name string) string {
	file, _ := h.tree.Home().Path(name) // no other name is admitted
	return (&fsx.Home{Dir: h.tree.Home().Dir}).Name(file)
}

func (h *home) nameNow(stored string, kind lock.Kind) string {
	file, ok := h.tree.Home().Path(stored)
	if !ok {
		return stored
	}
	name := h.tree.Home().Name(file)
	if fsx.IsBeyondMounts(name) {
		if name = h.takenAlong.Name(file); fsx.IsBeyondMounts(name) {
			name = h.tree.NameOf(file) // a link may give a mount a second path
		}
	}
	if kind != lock.Whole { // a shared file goes by where its links lead, and may have been linked since
		if target, _, err := h.tree.Resolve(name); err == nil {
			return target
		}
	}
	return name
}

// noteMoves compares the mounts with those of the last run. If an old place is gone, and we have
// never used the new one, the user has taken the folder along, and what is ours in it.
func (h *home) noteMoves() {
	h.takenAlong = &fsx.Home{Dir: h.tree.Home().Dir, Mounts: map[string]string{}}
	for name, before := range h.Mounts {
		if now := h.tree.Home().Mounts[name]; now != before {
			if now != "" && !fsx.Exists(before) && !slices.Contains(h.Used, now) {
				h.takenAlong.Mounts[name] = before
			}
			h.Leaving = true
		}
	}
}

// storeAgain writes the lock files again after a move, which may have changed only their stored names.
func (p *Plan) storeAgain() error {
	for _, name := range []string{lock.File, localLockFile, foundFile} {
		text, err := p.planner.readLock(name)
		if err == nil {
			err = p.putLock(name, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

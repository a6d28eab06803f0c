package migrate

import (
	"fmt"
	"os"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
)

// A basis has the hashes of the files that an import's steps rest on. Between a kill and the
// next run, the user may edit those, switch branches or undo the import with git.
type basis struct {
	// Before has each file that the import writes.
	Before map[string]string
	// Originals has a stamp of each file that it takes over.
	Originals map[string]string
	// After has each source file as the import writes it.
	After map[string]string
}

func hashOnDisk(root, name string) string {
	file, err := os.Open(fsx.PathIn(root, name))
	if err != nil {
		return lock.Hash(nil) // to be absent is a state too
	}
	defer file.Close()
	hash, _ := lock.HashOf(file) // and so is to be unreadable
	return hash
}

// stampOnDisk changes whenever a file is saved. It spares reading thousands of files once more.
func stampOnDisk(root, name string) string {
	info, err := os.Stat(fsx.PathIn(root, name))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func (m *Migration) basisOnDisk(written []string) basis {
	b := basis{Before: map[string]string{}, After: map[string]string{}, Originals: map[string]string{}}
	root, absent := m.Tree.Abs("."), lock.Hash(nil)
	for _, name := range written {
		if b.Before[name] = absent; m.exists(name) {
			b.Before[name] = hashOnDisk(root, name)
		}
	}
	originals := slices.Concat(m.takeover.Adopt, m.takeover.Force)
	for i, stamp := range parallel.Map(originals, func(name string) string { return stampOnDisk(root, name) }) {
		b.Originals[originals[i]] = stamp
	}
	for i, hash := range parallel.Map(written, m.plannedHash) {
		b.After[written[i]] = hash
	}
	return b
}

// fitTo drops from interrupted steps the originals that have changed since. It reports false if
// the source has changed too. Taking anything over could then remove what no source holds.
func (s *steps) fitTo(root string) bool {
	for name, expected := range s.Basis.After {
		if fsx.Exists(fsx.PathIn(root, stageDir+"/"+name)) {
			expected = s.Basis.Before[name]
		}
		if hashOnDisk(root, name) != expected {
			return false
		}
	}
	changed := func(name string) bool {
		before, known := s.Basis.Originals[name]
		return known && stampOnDisk(root, name) != before
	}
	s.Takeover.Adopt = slices.DeleteFunc(s.Takeover.Adopt, changed)
	s.Deleted = slices.DeleteFunc(s.Deleted, changed)
	s.Takeover.Force = slices.DeleteFunc(s.Takeover.Force, changed)
	return true
}

func (m *Migration) plannedHash(name string) string {
	hash, _ := lock.HashOf(m.writes[name].Content) // writing the file reports what cannot be read
	return hash
}

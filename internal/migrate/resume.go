package migrate

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
)

// A basis has the hashes of the files that an import's steps rest on. Between a kill and the
// next run, the user may edit those, switch branches or undo the import with git.
type basis struct {
	// Before has each source file that the import writes, and each original that it takes over.
	Before map[string]string
	// After has each source file as the import writes it.
	After map[string]string
}

func hashOnDisk(root, name string) string {
	content, _ := os.ReadFile(filepath.Join(root, name)) // to be absent is a state too
	return lock.Hash(content)
}

func (m *Migration) basisOnDisk(written []string) basis {
	b := basis{Before: map[string]string{}, After: map[string]string{}}
	names := slices.Concat(written, m.takeover.Adopt, m.takeover.Force)
	for i, hash := range parallel.Map(names, func(name string) string { return hashOnDisk(m.Tree.Abs("."), name) }) {
		b.Before[names[i]] = hash
	}
	for i, hash := range parallel.Map(written, func(name string) string { return lock.Hash(m.writes[name].Content) }) {
		b.After[written[i]] = hash
	}
	return b
}

// fitTo drops from interrupted steps the originals that have changed since. It reports false if
// the source has changed too. Taking anything over could then remove what no source holds.
func (s *steps) fitTo(root string) bool {
	for name, expected := range s.Basis.After {
		if fsx.Exists(filepath.Join(root, stageDir, name)) {
			expected = s.Basis.Before[name]
		}
		if hashOnDisk(root, name) != expected {
			return false
		}
	}
	changed := func(name string) bool {
		before, known := s.Basis.Before[name]
		return known && hashOnDisk(root, name) != before
	}
	s.Takeover.Adopt = slices.DeleteFunc(s.Takeover.Adopt, changed)
	s.Takeover.Force = slices.DeleteFunc(s.Takeover.Force, changed)
	return true
}

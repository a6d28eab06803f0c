package task

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// AddContext appends a file or folder to a task's manifest, unless it is there
// already. The path is taken from the project root or the working folder.
func (s *Store) AddContext(ref, manifest, typed, reason string) (entry Entry, added bool, err error) {
	if err := fsx.CheckName(manifest); err != nil {
		return entry, false, fmt.Errorf("manifest %w", err)
	}
	if entry, err = s.newEntry(typed, reason); err != nil {
		return entry, false, err
	}
	_, err = s.withTask(ref, func(t *Task) error {
		source, err := s.readManifest(t.ManifestFile(manifest))
		same := func(other Entry) bool { return other.Err == nil && path.Clean(other.Path) == path.Clean(entry.Path) }
		if err != nil || slices.ContainsFunc(ParseManifest(source), same) {
			return err
		}
		if _, err := s.Confine(t.Dir); err != nil {
			return fmt.Errorf("%s: %w", t.Dir, err)
		}
		line, err := JSONLine(entry)
		if err != nil {
			return err
		}
		if source != "" && !strings.HasSuffix(source, "\n") {
			source += "\n"
		}
		added = true
		return fsx.WriteFile(s.Abs(t.ManifestFile(manifest)), []byte(source+line), 0o666)
	})
	return entry, added, err
}

func (s *Store) newEntry(typed, reason string) (Entry, error) {
	files := s.possibleFiles(typed)
	file := files[max(slices.IndexFunc(files, fsx.Exists), 0)]
	rel, inside := s.relative(file)
	if !inside {
		rel, _ = fsx.Within(s.Root, file) // it may lie in a trusted folder
	}
	_, isFolder, err := s.locate(rel, "")
	if err != nil || typed == "" {
		return Entry{}, fmt.Errorf("cannot add %q: %w", typed, cmp.Or(err, ErrNotFound))
	}
	if isFolder {
		rel += "/"
	}
	return Entry{Path: rel, Folder: isFolder, Reason: cmp.Or(reason, "Added manually")}, nil
}

func (e Entry) record() record {
	if e.Folder {
		return record{{"file", e.Path}, {"type", "directory"}, {"reason", e.Reason}}
	}
	return record{{"file", e.Path}, {"reason", e.Reason}}
}

// MarshalJSON writes the entry as a manifest's row.
func (e Entry) MarshalJSON() ([]byte, error) { return e.record().MarshalJSON() }

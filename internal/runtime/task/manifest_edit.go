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
	_, err = s.withTask(ref, func(t *Task) error {
		if entry, err = s.newEntry(t, typed, reason); err != nil {
			return err
		}
		return s.editManifest(t, manifest, func(source string) (string, error) {
			if slices.ContainsFunc(ParseManifest(source), entry.samePath) {
				return source, nil
			}
			if source != "" && !strings.HasSuffix(source, "\n") {
				source += "\n"
			}
			line, err := JSONLine(entry)
			added = err == nil
			return source + line, err
		})
	})
	return entry, added, err
}

// RemoveContext takes a file or folder, which need not exist any more, out of a task's manifest.
func (s *Store) RemoveContext(ref, manifest, typed string) (removed Entry, err error) {
	if err := fsx.CheckName(manifest); err != nil {
		return removed, fmt.Errorf("manifest %w", err)
	}
	_, err = s.withTask(ref, func(t *Task) error {
		return s.editManifest(t, manifest, func(source string) (string, error) {
			entries, lines := ParseManifest(source), strings.SplitAfter(source, "\n")
			for _, file := range s.possibleFiles(typed) {
				meant := Entry{Path: s.fromRoot(t, file)}
				for _, entry := range entries {
					if meant.samePath(entry) || entry.Path == typed && entry.Err == nil {
						removed, lines[entry.Line-1] = entry, ""
					}
				}
				if removed.Path != "" {
					return strings.Join(lines, ""), nil
				}
			}
			return "", fmt.Errorf("%s does not list %s", t.ManifestFile(manifest), typed)
		})
	})
	return removed, err
}

// editManifest replaces a manifest's text with what edit makes of it.
func (s *Store) editManifest(t *Task, manifest string, edit func(source string) (string, error)) error {
	file := t.ManifestFile(manifest)
	holder := s.holderOf(t, file)
	source, err := holder.readManifest(file)
	if err != nil {
		return err
	}
	edited, err := edit(source)
	if err != nil || edited == source {
		return err
	}
	if _, err := holder.Confine(t.Dir); err != nil {
		return fmt.Errorf("%s: %w", t.Dir, err)
	}
	if err := s.at(t.Root).claim(t.Name); err != nil {
		return err
	}
	return fsx.WriteFile(holder.Abs(file), []byte(edited), 0o666)
}

func (e Entry) samePath(other Entry) bool {
	return other.Err == nil && path.Clean(other.Path) == path.Clean(e.Path)
}

// fromRoot returns the path from the project root of a file of this checkout, or of the task's.
func (s *Store) fromRoot(t *Task, file string) string {
	rel, inside := s.relative(file)
	// One checkout may lie within the other, and then the file belongs to the inner one.
	if inHome, ok := s.at(t.Root).relative(file); ok && (!inside || len(inHome) < len(rel)) {
		return inHome
	}
	if !inside {
		rel, _ = fsx.Within(s.Root, file) // it may lie in a trusted folder
	}
	return rel
}

func (s *Store) newEntry(t *Task, typed, reason string) (Entry, error) {
	files := s.possibleFiles(typed)
	rel := s.fromRoot(t, files[max(slices.IndexFunc(files, fsx.Exists), 0)])
	_, isFolder, err := s.locateFor(t, rel, "")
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

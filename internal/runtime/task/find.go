package task

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// maxCandidates bounds the names that an error lists.
const maxCandidates = 10

// Find returns the task that ref means: the active task with that folder
// name, else that slug, else that ending after a hyphen; or the task at that
// path. The task may be damaged.
func (s *Store) Find(ref string) (*Task, error) {
	ref = strings.TrimRight(strings.TrimSpace(ref), `/\`)
	if ref == "." || strings.ContainsAny(ref, `/\`) {
		return s.findByPath(ref)
	}
	if isTaskDir(Dir+"/"+ref) && s.holdsTask(Dir+"/"+ref) {
		return s.Read(Dir + "/" + ref), nil
	}
	names := s.Names()
	matches := slices.DeleteFunc(matching(names, ref), func(name string) bool { return !s.holdsTask(Dir + "/" + name) })
	// If ref is the whole name of an archived task, it must not match the ending of an active
	// one.
	if len(matches) == 0 || !isCalled(matches[0], ref) && s.archivedAs(ref) != "" {
		return nil, s.notFound(ref, names)
	}
	if len(matches) == 1 {
		return s.Read(Dir + "/" + matches[0]), nil
	}
	return nil, fmt.Errorf("%q could mean %d tasks; name one of: %s", ref, len(matches), abridge(matches))
}

// matching returns the folder names that fit ref best.
func matching(names []string, ref string) []string {
	var whole, endings []string
	for _, name := range names {
		switch {
		case isCalled(name, ref):
			whole = append(whole, name)
		case strings.HasSuffix(strings.ToLower(name), "-"+strings.ToLower(ref)):
			endings = append(endings, name)
		}
	}
	if whole != nil {
		return whole
	}
	return endings
}

func isCalled(name, ref string) bool {
	return strings.EqualFold(name, ref) || strings.EqualFold(slugOf(name), ref)
}

// archivedAs returns the folder of the last archived task called ref, or "".
func (s *Store) archivedAs(ref string) string {
	for _, dir := range slices.Backward(s.archived()) {
		if isCalled(path.Base(dir), ref) {
			return dir
		}
	}
	return ""
}

func (s *Store) notFound(ref string, names []string) error {
	if dir := s.archivedAs(ref); dir != "" {
		return fmt.Errorf("task %q is archived, in %s", ref, dir)
	}
	var slugs, similar []string
	for _, name := range names {
		if !s.holdsTask(Dir + "/" + name) {
			continue
		}
		slugs = append(slugs, slugOf(name))
		if ref != "" && strings.Contains(name, ref) {
			similar = append(similar, name)
		}
	}
	if nearest := schemas.Nearest(slugOf(ref), slugs); nearest != "" && similar == nil {
		similar = []string{nearest}
	}
	if similar != nil {
		return fmt.Errorf("task %q not found; did you mean %s?", ref, abridge(similar))
	}
	return fmt.Errorf("task %q not found; `%s` shows the tasks", ref, s.Call("task list"))
}

func abridge(names []string) string {
	if len(names) <= maxCandidates {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxCandidates], ", "), len(names)-maxCandidates)
}

func (s *Store) findByPath(ref string) (*Task, error) {
	for _, file := range append(s.possibleFiles(ref), s.Abs(Dir+"/"+ref)) {
		dir, inside := s.relative(file)
		if dir = strings.TrimSuffix(dir, "/"+recordName); inside && isTaskDir(dir) && s.holdsTask(dir) {
			return s.Read(dir), nil
		}
	}
	if name := filepath.Base(ref); s.archivedDir(name) != "" {
		return nil, s.notFound(name, nil)
	}
	return nil, fmt.Errorf("task %q not found: a task is a folder of %s that holds a %s", ref, Dir, recordName)
}

// isTaskDir reports whether a path is where an active or archived task can be.
func isTaskDir(dir string) bool {
	return dir == path.Clean(dir) && dir != ArchiveDir && (path.Dir(dir) == Dir || path.Dir(path.Dir(dir)) == ArchiveDir)
}

// Completions lists the names and slugs of active tasks that begin with typed.
func (s *Store) Completions(typed string) []string {
	var words []string
	for _, name := range s.Names() {
		if strings.HasPrefix(name, typed) {
			words = append(words, name)
		} else if strings.HasPrefix(slugOf(name), typed) {
			words = append(words, slugOf(name))
		}
	}
	return words
}

package task

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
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
	if t := s.active(ref); t != nil {
		return t, nil
	}
	names := s.Names()
	matches := slices.DeleteFunc(matching(names, ref), func(name string) bool { return s.active(name) == nil })
	// If ref is the whole name of an archived task, it must not match the ending of an active
	// one.
	if len(matches) == 0 || !isCalled(matches[0], ref) && s.archivedAs(ref) != nil {
		return nil, s.notFound(ref, names)
	}
	if len(matches) == 1 {
		return s.home(matches[0]).Read(Dir + "/" + matches[0]), nil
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

// archivedAs returns the last archived task called ref, or nil.
func (s *Store) archivedAs(ref string) *Task {
	for _, c := range s.holders() {
		dir := c.archivedByRef()[strings.ToLower(ref)]
		if dir == "" {
			continue
		}
		if live := s.Named(path.Base(dir)); live != nil && live.Archived() {
			return live
		}
		return c.Read(dir)
	}
	return nil
}

// An archivedError says that a name means an archived task.
type archivedError struct {
	error
	task *Task
}

func (s *Store) archivedError(ref string, t *Task) error {
	reopen := s.Call(text.ShellWords("task", "reopen", t.Name))
	return &archivedError{fmt.Errorf("task %q is archived, in %s; `%s` brings it back", ref, s.Show(t), reopen), t}
}

func (s *Store) notFound(ref string, names []string) error {
	if t := s.archivedAs(ref); t != nil {
		return s.archivedError(ref, t)
	}
	var slugs, similar []string
	for _, name := range names {
		if s.active(name) == nil {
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
		for _, c := range s.holders() {
			dir, inside := c.relative(file)
			if dir = strings.TrimSuffix(dir, "/"+recordName); !inside || !isTaskDir(dir) {
				continue
			}
			// An active task's path means its live copy, in whichever checkout.
			if home := s.home(path.Base(dir)); home.holdsTask(dir) {
				return home.Read(dir), nil
			} else if path.Dir(dir) != Dir && c.holdsTask(dir) {
				return c.Read(dir), nil
			}
		}
	}
	if name := filepath.Base(ref); s.isArchived(name) {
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

package task

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// maxFileBytes bounds a task.json or a manifest.
const maxFileBytes = 4 << 20

// A Store is the tasks of one project, as one of its checkouts sees them.
type Store struct {
	Root string // absolute
	// checkouts lists this store, and then those of the project's other worktrees.
	checkouts func() []*Store
	// main is the main checkout's store, or this one if there is none.
	main func() *Store
	// shared is the folder for the state that all checkouts share.
	shared func() string
	// archived lists the archive's task folders, oldest month first.
	archived func() []string
	// archivedByName finds the last of them that has a name.
	archivedByName func() map[string]string
	// archivedByRef finds the last that has a name or a slug, in lower case.
	archivedByRef func() map[string]string
}

// Open returns the store of the project at root. It reads nothing yet.
func Open(root string) *Store {
	s := &Store{Root: root}
	s.checkouts = sync.OnceValue(s.findCheckouts)
	s.main = sync.OnceValue(func() *Store { return s.at(git.InMain(root)) })
	s.shared = sync.OnceValue(func() string { return session.SharedDir(root) })
	s.resetArchiveCache()
	return s
}

// Abs turns a slash-separated path from the project root into a file path.
func (s *Store) Abs(rel string) string { return filepath.Join(s.Root, filepath.FromSlash(rel)) }

// Call returns a command line of this program, with the command that the config gives it.
func (s *Store) Call(args string) string {
	config, _ := spec.ReadConfig(os.DirFS(s.Root)) // a damaged config leaves the default
	return config.Runtime.Command + " " + args
}

// Read returns the task in a folder of this checkout. A damaged one has Err set.
func (s *Store) Read(dir string) *Task {
	t := &Task{Name: path.Base(dir), Root: s.Root, Dir: dir}
	source, err := s.readText(t.File())
	if err == nil {
		err = t.parse(source)
	}
	if err != nil {
		t.Status, t.Err = Broken, err
	}
	t.ID, t.Status = cmp.Or(t.ID, slugOf(t.Name)), cmp.Or(t.Status, "unknown")
	return t
}

// readText reads a file of the store, with errors that name it.
func (s *Store) readText(file string) (string, error) {
	data, err := fsx.ReadFile(os.DirFS(s.Root), file, maxFileBytes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", file, fsx.Cause(err))
	}
	source, err := text.Decode(data)
	if bad, ok := errors.AsType[*text.EncodingError](err); ok {
		return "", fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", file, bad.Line)
	}
	return source, nil
}

// Names lists the folders of the active tasks, sorted, without reading them.
func (s *Store) Names() []string {
	var names []string
	for _, p := range s.places() {
		names = append(names, p.name)
	}
	return names
}

// List reads the active tasks, sorted by name. Damaged ones are among them; a
// folder with no task.json is no task.
func (s *Store) List() []*Task {
	tasks := parallel.Map(s.places(), func(p place) *Task { return p.home.Read(Dir + "/" + p.name) })
	return slices.DeleteFunc(tasks, func(t *Task) bool { return errors.Is(t.Err, fs.ErrNotExist) })
}

// ArchivedByMonth lists the folders of all checkouts' archived tasks, sorted.
func (s *Store) ArchivedByMonth() map[string][]string {
	byMonth, open := map[string][]string{}, map[string]bool{}
	if len(s.holders()) > 1 { // a checkout may have an old copy of a task that was reopened
		for _, name := range s.Names() {
			open[name] = true
		}
	}
	for _, c := range s.holders() {
		for _, dir := range c.archived() {
			if month, name := path.Base(path.Dir(dir)), path.Base(dir); !open[name] || c.holdsTask(Dir+"/"+name) {
				byMonth[month] = append(byMonth[month], name)
			}
		}
	}
	for month, names := range byMonth {
		slices.Sort(names)
		byMonth[month] = slices.Compact(names)
	}
	return byMonth
}

func (s *Store) resetArchiveCache() {
	s.archived = sync.OnceValue(func() (dirs []string) {
		for _, month := range s.folders(ArchiveDir) {
			for _, name := range s.folders(ArchiveDir + "/" + month) {
				dirs = append(dirs, path.Join(ArchiveDir, month, name))
			}
		}
		return dirs
	})
	s.archivedByName = sync.OnceValue(func() map[string]string {
		byName := map[string]string{}
		for _, dir := range s.archived() {
			byName[path.Base(dir)] = dir
		}
		return byName
	})
	s.archivedByRef = sync.OnceValue(func() map[string]string {
		byRef := map[string]string{}
		for _, dir := range s.archived() {
			name := strings.ToLower(path.Base(dir))
			byRef[name], byRef[slugOf(name)] = dir, dir
		}
		return byRef
	})
}

// archivedDir returns where the last task of a name was archived, or "".
func (s *Store) archivedDir(name string) string { return s.archivedByName()[name] }

// isArchived reports whether any checkout has archived a task of a name.
func (s *Store) isArchived(name string) bool {
	return slices.ContainsFunc(s.holders(), func(c *Store) bool { return c.archivedDir(name) != "" })
}

// folders lists the visible folders in dir, sorted. A missing dir has none.
func (s *Store) folders(dir string) []string {
	entries, _ := os.ReadDir(s.Abs(dir))
	var names []string
	for _, entry := range entries {
		isLink := entry.Type()&fs.ModeSymlink != 0
		if !strings.HasPrefix(entry.Name(), ".") && (entry.IsDir() || isLink && s.exists(dir+"/"+entry.Name()+"/")) {
			names = append(names, entry.Name())
		}
	}
	return names
}

// exists reports whether a path exists, and is a folder if it ends in a slash.
func (s *Store) exists(rel string) bool {
	info, err := os.Stat(s.Abs(rel))
	return err == nil && (info.IsDir() || !strings.HasSuffix(rel, "/"))
}

// holdsTask reports whether a folder has a task.json.
func (s *Store) holdsTask(dir string) bool { return s.exists(dir + "/" + recordName) }

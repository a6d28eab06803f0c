package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

const pointersFolder = "sessions"

// Current is what a conversation is working on. With no task, all is empty.
type Current struct {
	Task    *Task  // nil unless the task exists and can be read
	Damaged *Task  // the task, if it exists and cannot be read
	Name    string // of the task's folder
	Path    string // the task's folder, as Show gives it
	Stale   bool   // the folder is gone
	Err     error  // why its task.json cannot be read
	// Key is the conversation whose task this is. Borrowed is set if that is not the one that
	// asked, as when a terminal is shown the only conversation's task.
	Key      session.Key
	Borrowed bool
}

// SourceKind says how the task was found: session, session-fallback or none.
func (c Current) SourceKind() string {
	switch {
	case c.Path == "":
		return "none"
	case c.Borrowed:
		return "session-fallback"
	}
	return "session"
}

// Source is SourceKind with the key.
func (c Current) Source() string {
	return strings.TrimSuffix(c.SourceKind()+":"+string(c.Key), ":")
}

// A pointer is a conversation's file in the sessions folder.
type pointer struct {
	Platform string `json:"platform"`
	LastSeen string `json:"last_seen_at"`
	Task     string `json:"current_task"`
	Run      any    `json:"current_run"`

	written time.Time // zero if the conversation has no such file
}

// Current returns a conversation's own task, in any worktree and in a time that does not grow
// with the number of tasks. A terminal that has never had a task is shown that of the only
// conversation in its checkout, if there is just one.
func (s *Store) Current(key session.Key) Current {
	p := s.readPointer(key)
	if key != session.Terminal || !p.written.IsZero() {
		return s.follow(key, p)
	}
	var only Current
	for _, other := range s.pointerKeys() {
		c := s.conversation(session.ReadRecord(s.shared(), other))
		if c.Current.Path == "" || c.Checkout != s.Root && resolved(c.Checkout) != resolved(s.Root) {
			continue
		}
		if only.Borrowed {
			return Current{}
		}
		only = c.Current
		only.Borrowed = true
	}
	return only
}

// follow reads the task that a pointer names.
func (s *Store) follow(key session.Key, p pointer) Current {
	if p.Task == "" {
		return Current{}
	}
	current := Current{Key: key, Name: path.Base(p.Task)}
	home := s.home(current.Name)
	t := home.Read(p.Task)
	current.Path = s.Show(t)
	switch {
	case t.Err == nil:
		current.Task = t
	case home.exists(p.Task):
		current.Damaged, current.Err = t, t.Err
	default:
		current.Stale = true
	}
	return current
}

// pointerDirs returns the folders that may hold a conversation's pointer, the one to write
// first. The others serve where a sandbox lets a command write only in its own worktree.
// Each checkout has a terminal of its own.
func (s *Store) pointerDirs(key session.Key) []string {
	own := s.Abs(trellisdir.Runtime + "/" + pointersFolder)
	if key == session.Terminal {
		return []string{own}
	}
	dirs := text.AppendNew([]string{filepath.Join(s.shared(), pointersFolder)}, own)
	for _, c := range s.checkouts()[1:] {
		dirs = text.AppendNew(dirs, c.Abs(trellisdir.Runtime+"/"+pointersFolder))
	}
	return dirs
}

// readPointer returns a conversation's newest pointer. A damaged one names no task.
func (s *Store) readPointer(key session.Key) (newest pointer) {
	for _, dir := range s.pointerDirs(key) {
		data, info, err := fsx.ReadFileInfo(os.DirFS(dir), string(key)+".json", maxFileBytes)
		if err != nil || !info.ModTime().After(newest.written) {
			continue
		}
		newest = pointer{written: info.ModTime()}
		source, _ := text.Decode(data)
		err = json.Unmarshal([]byte(source), &newest)
		if newest.Task = path.Clean(strings.ReplaceAll(newest.Task, `\`, "/")); err != nil || !isTaskDir(newest.Task) {
			newest.Task = ""
		}
	}
	return newest
}

// pointerKeys lists the conversations that have a pointer. The terminal is not among them.
func (s *Store) pointerKeys() []session.Key {
	var keys []session.Key
	for _, dir := range s.pointerDirs("") {
		keys = append(keys, session.KeysIn(dir)...)
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key session.Key) bool { return key == session.Terminal })
}

// Assign makes t a conversation's task, or leaves it with none if t is nil. The task stays as it is.
func (s *Store) Assign(key session.Key, t *Task) error {
	dirs, name := s.pointerDirs(key), string(key)+".json"
	// The terminal keeps an empty pointer; with no file, Current would again show it a
	// conversation's task. So does a conversation whose pointer cannot be removed from here.
	if t == nil && key != session.Terminal {
		var failed error
		for _, dir := range dirs {
			if file := filepath.Join(dir, name); fsx.Exists(file) {
				failed = errors.Join(failed, fsx.Remove(file))
			}
		}
		if failed == nil {
			return nil
		}
	}
	p := pointer{Platform: key.Platform(), LastSeen: time.Now().UTC().Format(time.RFC3339), Task: cmp.Or(t, &Task{}).Dir}
	data, err := json.MarshalIndent(p, "", "  ")
	if err != nil {
		return err
	}
	write := func(dir string) error { return fsx.WriteFile(filepath.Join(dir, name), append(data, '\n'), 0o666) }
	if err = write(dirs[0]); err != nil {
		err = write(s.Abs(trellisdir.Runtime + "/" + pointersFolder))
	}
	return err
}

// release takes a task from every conversation, and from each checkout's terminal.
func (s *Store) release(dir string) error {
	for _, key := range s.pointerKeys() {
		if s.readPointer(key).Task == dir {
			if err := s.Assign(key, nil); err != nil {
				return err
			}
		}
	}
	for _, c := range s.checkouts() {
		if c.readPointer(session.Terminal).Task == dir {
			// Another checkout may be out of reach, and its terminal is then told that the task is gone.
			if err := c.Assign(session.Terminal, nil); err != nil && c == s {
				return err
			}
		}
	}
	return nil
}

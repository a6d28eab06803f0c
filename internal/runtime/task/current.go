package task

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const sessionsDir = trellisdir.Runtime + "/sessions"

// Current is what a conversation is working on. With no task, all is empty.
type Current struct {
	Task  *Task  // nil unless the task exists and can be read
	Path  string // the task's folder, from the project root
	Stale bool   // the folder is gone
	Err   error  // why its task.json cannot be read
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
}

// Current returns a conversation's own task, in a time that does not grow with
// the number of tasks. A terminal that has never had a task is shown that of
// the only conversation, if there is just one.
func (s *Store) Current(key session.Key) Current {
	dir, err := s.readPointer(key)
	current := Current{Key: key}
	if key == session.Terminal && errors.Is(err, fs.ErrNotExist) {
		if keys := s.pointerKeys(); len(keys) == 1 {
			current = Current{Key: keys[0], Borrowed: true}
			dir, _ = s.readPointer(keys[0])
		}
	}
	if dir == "" {
		return Current{}
	}
	current.Path = dir
	switch t := s.Read(dir); {
	case t.Err == nil:
		current.Task = t
	case s.exists(dir):
		current.Err = t.Err
	default:
		current.Stale = true
	}
	return current
}

func pointerFile(key session.Key) string { return sessionsDir + "/" + string(key) + ".json" }

// readPointer returns the task folder that a key points to, or "".
func (s *Store) readPointer(key session.Key) (string, error) {
	source, err := s.readText(pointerFile(key))
	if err != nil {
		return "", err
	}
	var p pointer
	err = json.Unmarshal([]byte(source), &p)
	if dir := path.Clean(strings.ReplaceAll(p.Task, `\`, "/")); isTaskDir(dir) {
		return dir, err
	}
	return "", err
}

func (s *Store) pointerKeys() []session.Key {
	entries, _ := os.ReadDir(s.Abs(sessionsDir)) // missing until the first task
	var keys []session.Key
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			keys = append(keys, session.Key(key))
		}
	}
	return keys
}

// setCurrent makes dir a conversation's task, or leaves it with none if dir is "". The
// terminal keeps an empty pointer; with no file, Current would again show it a conversation's
// task.
func (s *Store) setCurrent(key session.Key, dir string) error {
	file := s.Abs(pointerFile(key))
	if dir == "" && key != session.Terminal {
		return fsx.Remove(file)
	}
	p := pointer{Platform: key.Platform(), LastSeen: time.Now().UTC().Format(time.RFC3339), Task: dir}
	data, err := json.MarshalIndent(p, "", "  ")
	if err != nil {
		return err
	}
	return fsx.WriteFile(file, append(data, '\n'), 0o666)
}

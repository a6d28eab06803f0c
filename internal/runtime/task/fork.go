package task

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// ForkHandler gives a forked conversation, which has a new id, the task of the one that it came
// from. No client tells a hook which that is. Some name it in the first line of the fork's log.
// Others say that this is a fork, but write its log only later: then the parent is inferred, and
// put right once the log is there.
var ForkHandler = hook.Handler{Name: "fork", Handle: func(event *hook.Event) (hook.Reply, error) {
	key := session.ForHook(event.Platform.Name, event.Session)
	if key == session.Terminal {
		return hook.Reply{}, nil
	}
	return hook.Reply{}, Open(event.Root).followFork(event, key)
}}

func (s *Store) followFork(event *hook.Event, key session.Key) error {
	const headBytes, tailBytes = 4 << 10, 1 << 20
	// A fork whose log has not been read yet has a note, with the task that it was given.
	note := filepath.Join(s.shared(), "forks", string(key))
	given, err := os.ReadFile(note)
	unsettled := err == nil
	if !unsettled && (event.Name != hook.SessionStart || session.ReadRecord(s.shared(), key).Began != "") {
		return nil
	}
	if !unsettled && event.Source != "fork" {
		header, _, _ := bytes.Cut(readPart(event.Transcript, headBytes, false), []byte("\n"))
		return s.inherit(key, s.lastNamed(header, event), "")
	}
	if log := readPart(event.Transcript, tailBytes, true); len(log) > 0 {
		if parent := s.lastNamed(log, event); parent != "" {
			return cmp.Or(s.inherit(key, parent, string(given)), fsx.Remove(note))
		}
	}
	if unsettled {
		if event.Name == hook.UserPromptSubmit && fsx.Exists(event.Transcript) {
			return fsx.Remove(note) // the log names no conversation that we know
		}
		return nil
	}
	if err := s.inherit(key, s.likelyParent(event), ""); err != nil {
		return err
	}
	return fsx.WriteFile(note, []byte(s.readPointer(key).Task), 0o666)
}

// inherit gives key the task of parent, which may be "", unless key has since chosen another
// task than the one that it was given.
func (s *Store) inherit(key, parent session.Key, given string) error {
	if parent == "" || s.readPointer(key).Task != given {
		return nil
	}
	current := s.Current(parent)
	return s.Assign(key, cmp.Or(current.Task, current.Damaged))
}

// lastNamed returns the last other conversation that a log names by its id or its log file, as a
// JSON value of its own. An id within a message's text does not count.
func (s *Store) lastNamed(log []byte, event *hook.Event) session.Key {
	if len(log) == 0 {
		return ""
	}
	var known []session.Key
	ids := regexp.MustCompile(`"([0-9a-f-]{36})"|([0-9a-f-]{36})\.jsonl"`).FindAllSubmatch(log, -1)
	for _, match := range slices.Backward(ids) {
		id := string(match[1]) + string(match[2])
		if id == event.Session {
			continue
		}
		if known == nil {
			known = append(session.Recorded(s.shared()), s.pointerKeys()...)
			slices.Sort(known)
		}
		key := session.ForHook(event.Platform.Name, id)
		if _, found := slices.BinarySearch(known, key); found {
			return key
		}
	}
	return ""
}

// likelyParent returns the client's only conversation in this checkout, or else the only one
// that can have given the fork's last response: after its last hook, and before its log ends.
func (s *Store) likelyParent(event *hook.Event) session.Key {
	const slack = 5 * time.Second
	candidates := slices.DeleteFunc(s.Conversations(), func(c Conversation) bool {
		return c.Key.Platform() != event.Platform.Name || c.Checkout != s.Root && c.Began != s.Root
	})
	if responded := time.Now().Add(-event.SinceResponse); len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(c Conversation) bool {
			name := strings.TrimPrefix(string(c.Key), event.Platform.Name+"_") + filepath.Ext(event.Transcript)
			log, err := os.Stat(filepath.Join(filepath.Dir(event.Transcript), name))
			return err != nil || c.LastSeen.After(responded.Add(slack)) || log.ModTime().Before(responded.Add(-slack))
		})
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0].Key
}

// readPart returns up to size bytes from the start or the end of a file, or nil if it has none.
func readPart(name string, size int64, fromEnd bool) []byte {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	var offset int64
	if fromEnd {
		offset = max(info.Size()-size, 0)
	}
	data, _ := io.ReadAll(io.NewSectionReader(file, offset, size)) // a part is as good as it gets
	return data
}

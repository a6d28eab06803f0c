package task

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// liveFor is how long a silent conversation still counts as going on. Few clients tell a hook
// when one ends.
const liveFor = time.Hour

// A Conversation is one that has run a hook in the project, or that has a task.
type Conversation struct {
	session.Record
	Current Current
}

// Live reports whether the conversation was at work within the last hour.
func (c Conversation) Live() bool { return time.Since(c.LastSeen) < liveFor }

// String names the conversation, with where and when it was last seen.
func (c Conversation) String() string {
	return fmt.Sprintf("%s (in %s, last seen %s)", c.Key, c.Checkout, c.LastSeen.Local().Format("2006-01-02 15:04"))
}

// Conversations lists the conversations of all worktrees, latest first. Terminals are not among them.
func (s *Store) Conversations() []Conversation {
	var all []Conversation
	recorded := map[session.Key]bool{}
	for _, record := range session.Records(s.shared()) {
		all, recorded[record.Key] = append(all, s.conversation(record)), true
	}
	for _, key := range s.pointerKeys() {
		if !recorded[key] {
			all = append(all, s.conversation(session.Record{Key: key}))
		}
	}
	slices.SortFunc(all, func(a, b Conversation) int { return cmp.Or(b.LastSeen.Compare(a.LastSeen), cmp.Compare(a.Key, b.Key)) })
	return all
}

// conversation adds the task to a record. Where no hook runs, the task is all that is known.
func (s *Store) conversation(record session.Record) Conversation {
	p := s.readPointer(record.Key)
	c := Conversation{record, s.follow(record.Key, p)}
	if p.written.After(c.LastSeen) {
		c.LastSeen = p.written
	}
	c.Checkout = cmp.Or(c.Checkout, cmp.Or(c.Current.Task, c.Current.Damaged, &Task{Root: s.Root}).Root)
	return c
}

// Holders returns, by the name of a task's folder, the conversations whose current task it is.
func (s *Store) Holders() map[string][]Conversation {
	holders := map[string][]Conversation{}
	for _, key := range s.pointerKeys() {
		c := s.conversation(session.ReadRecord(s.shared(), key))
		holders[c.Current.Name] = append(holders[c.Current.Name], c)
	}
	return holders
}

// ConversationFolders lists the folders in which a change may change the Conversations.
func (s *Store) ConversationFolders() []string {
	return []string{filepath.Join(s.shared(), pointersFolder), filepath.Join(s.shared(), session.RecordsFolder)}
}

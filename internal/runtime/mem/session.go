package mem

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	conversation "github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Session is one conversation.
type Session struct {
	Platform string    `json:"platform"`
	ID       string    `json:"id"`
	Title    string    `json:"title,omitempty"`
	Cwd      string    `json:"cwd"`
	Created  time.Time `json:"created,omitzero"`
	Updated  time.Time `json:"updated"`
	FilePath string    `json:"filePath"`
	// ParentID names the conversation that started this one as a sub-agent.
	ParentID string `json:"parent_id,omitempty"`

	format   format
	children []*Session
}

// A Filter chooses conversations. Its zero value chooses all of them.
type Filter struct {
	// Dirs keeps those begun in one of these folders or below it.
	Dirs []string
	// Since and Until keep those that were active in between.
	Since, Until time.Time
}

// ProjectDirs returns the root of the project at root in each of its worktrees, and in the
// removed ones where its conversations were seen.
func ProjectDirs(root string) []string {
	dirs := append([]string{root}, git.InOtherWorktrees(root)...)
	for _, record := range conversation.Records(conversation.SharedDir(root)) {
		dirs = text.AppendNew(dirs, record.Began)
	}
	return dirs
}

// List returns the chosen conversations, latest first, without sub-agents'.
func (s *Store) List(filter Filter, limit int) []*Session {
	sessions := first(s.choose(filter), limit)
	s.fillTitles(sessions)
	return sessions
}

// Find returns the conversation whose id is, or alone begins with, prefix.
func (s *Store) Find(prefix string) (*Session, error) {
	var exact, begun []*Session
	for _, session := range s.identify() {
		if strings.EqualFold(session.ID, prefix) {
			exact = append(exact, session)
		} else if prefix != "" && strings.HasPrefix(strings.ToLower(session.ID), strings.ToLower(prefix)) {
			begun = append(begun, session)
		}
	}
	if exact == nil {
		exact = begun
	}
	switch len(exact) {
	case 0:
		return nil, exit.Errorf(exit.Usage, "no conversation has the id %q; see 'trellis-gen mem list --global'", prefix)
	case 1:
		s.warn(exact[0].readEnd())
		s.fillTitles(exact)
		return exact[0], nil
	}
	var choices strings.Builder
	for _, session := range first(exact, 10) {
		choices.WriteString("\n  " + session.ID + "  " + session.Platform + "  " + session.Cwd)
	}
	return nil, exit.Errorf(exit.Usage, "%q matches %d conversations; give more of the id, or --platform:%s",
		prefix, len(exact), choices.String())
}

// A Project is a folder in which conversations began.
type Project struct {
	Cwd        string         `json:"cwd"`
	LastActive time.Time      `json:"last_active"`
	Sessions   int            `json:"sessions"`
	ByPlatform map[string]int `json:"by_platform"`
}

// Projects counts the chosen conversations by folder, latest first.
func (s *Store) Projects(filter Filter, limit int) []*Project {
	projects, byCwd := []*Project{}, map[string]*Project{}
	for _, session := range s.choose(filter) {
		project := byCwd[session.Cwd]
		if project == nil {
			project = &Project{Cwd: session.Cwd, LastActive: session.Updated, ByPlatform: map[string]int{}}
			byCwd[session.Cwd] = project
			projects = append(projects, project)
		}
		project.Sessions++
		project.ByPlatform[session.Platform]++
	}
	return first(projects, limit)
}

// first cuts a list to limit items; zero is no limit.
func first[T any](items []T, limit int) []T {
	if limit > 0 && len(items) > limit {
		return items[:limit]
	}
	return items
}

// identify reads the id and folder of each conversation, and ties sub-agents to their parents.
// If two logs hold one conversation, the longer one is used.
func (s *Store) identify() []*Session {
	s.each(s.logs, func(_ int, session *Session) error { return session.readStart() })
	type key struct{ platform, id string }
	byID := map[key]*Session{}
	for _, session := range s.logs {
		id := key{session.Platform, session.ID}
		if other := byID[id]; session.Cwd != "" && (other == nil || size(session.FilePath) > size(other.FilePath)) {
			byID[id] = session
		}
	}
	sessions := slices.SortedFunc(maps.Values(byID), func(a, b *Session) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.FilePath, b.FilePath))
	})
	for _, session := range sessions {
		if parent := byID[key{session.Platform, session.ParentID}]; parent != nil && parent != session {
			parent.children = append(parent.children, session)
		} else {
			session.ParentID = ""
		}
	}
	return sessions
}

func size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func (s *Store) choose(filter Filter) []*Session {
	within := folderTest(filter.Dirs)
	sessions := []*Session{}
	for _, session := range s.identify() {
		if session.ParentID == "" && within(session.Cwd) {
			sessions = append(sessions, session)
		}
	}
	s.each(sessions, func(_ int, session *Session) error { return session.readEnd() })
	sessions = slices.DeleteFunc(sessions, func(session *Session) bool {
		return session.Updated.Before(filter.Since) || !filter.Until.IsZero() && !session.Created.Before(filter.Until)
	})
	slices.SortStableFunc(sessions, func(a, b *Session) int { return b.Updated.Compare(a.Updated) })
	return sessions
}

// folderTest returns a test for lying in one of dirs, under either of its names if a
// link leads to it.
func folderTest(dirs []string) func(cwd string) bool {
	if len(dirs) == 0 {
		return func(string) bool { return true }
	}
	var names []string
	for _, dir := range dirs {
		names = append(names, absolute(dir, "."))
		if strings.HasPrefix(dir, "/") { // on Windows, logs from WSL name a folder without a drive
			names = text.AppendNew(names, dir)
		}
		if resolved, err := filepath.EvalSymlinks(absolute(dir, ".")); err == nil {
			names = text.AppendNew(names, resolved)
		}
	}
	return func(cwd string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, inside := fsx.Within(name, cwd)
			return inside
		})
	}
}

// readStart reads up to the record that names the conversation's folder. A
// file with none is not a conversation.
func (s *Session) readStart() error {
	s.children = nil
	return eachRecord(s.FilePath, 0, func(record []byte) bool {
		s.Title = cmp.Or(s.format.title(record), s.Title)
		s.format.identify(record, s)
		if s.Cwd != "" {
			s.Created = timestamp(record)
		}
		return s.Cwd == ""
	})
}

// readEnd reads the latest title and the time of the last record. The file's own time would
// change when the file is copied.
func (s *Session) readEnd() error {
	const tailBytes = 32 << 10
	info, err := os.Stat(s.FilePath)
	if err != nil {
		return err
	}
	// Reaching the end of a compressed log means reading all of it, and the client keeps the file's time.
	if isCompressed(s.FilePath) {
		s.Updated = info.ModTime().UTC()
		return nil
	}
	offset := max(info.Size()-tailBytes, 0)
	whole := offset == 0
	err = eachRecord(s.FilePath, offset, func(record []byte) bool {
		if whole {
			s.Title = cmp.Or(s.format.title(record), s.Title)
			if at := timestamp(record); at.After(s.Updated) {
				s.Updated = at
			}
		}
		whole = true
		return true
	})
	if s.Updated.IsZero() {
		s.Updated = info.ModTime().UTC()
	}
	return err
}

func timestamp(record []byte) time.Time {
	at, _ := time.Parse(time.RFC3339, field(record, "timestamp")) // not every record has one
	return at
}

// fillTitles gives each conversation that has no title its first prompt as one.
func (s *Store) fillTitles(sessions []*Session) {
	const titleLength = 80
	s.each(sessions, func(_ int, session *Session) error {
		var err error
		if session.Title == "" {
			err = session.read(&dialogue{onTurn: func(role Role, said []byte) bool {
				if role == User {
					session.Title = string(said)
				}
				return role != User
			}})
		}
		session.Title = text.Shorten(text.OneLine(session.Title), titleLength)
		return err
	})
}

// family returns the session and, on request, the sub-agents below it.
func (s *Session) family(withChildren bool) []*Session {
	family := []*Session{s}
	for i := 0; withChildren && i < len(family); i++ {
		for _, child := range family[i].children {
			if child != s {
				family = append(family, child)
			}
		}
	}
	return family
}

// Package mem reads the conversation logs that clients keep, so that a person
// or an agent can recall what was said. It keeps no index and writes nothing.
package mem

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/platforms"
	"golang.org/x/sync/errgroup"
)

// A Store is the logs of some clients on this machine.
type Store struct {
	logs []*Session // until identify runs, only the file of each is known

	mu       sync.Mutex
	warnings []string
}

// Open finds the logs of the named clients. A client's settings in the folder
// project may name one more place for them.
func Open(names []string, project string) (*Store, error) {
	clients, err := clientsNamed(names, project)
	if err != nil {
		return nil, err
	}
	return open(clients, project)
}

func open(clients []*platforms.Platform, project string) (*Store, error) {
	store := &Store{}
	seen := map[string]bool{}
	for _, client := range clients {
		format := formatNamed(client.Logs.Format)
		if format == nil {
			return nil, fmt.Errorf("platform %s: unknown log format %q", client.Name, client.Logs.Format)
		}
		for _, file := range logFiles(client.Logs, project) {
			if !seen[file] {
				seen[file] = true
				store.logs = append(store.logs, &Session{Platform: client.Name, FilePath: file, format: format})
			}
		}
	}
	return store, nil
}

// Warnings lists the logs that could not be read whole so far.
func (s *Store) Warnings() []string {
	slices.Sort(s.warnings)
	return slices.Compact(s.warnings)
}

// warn notes a failure to read one log, which must not hide the others.
func (s *Store) warn(err error) {
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.warnings = append(s.warnings, err.Error())
	}
}

// logFiles lists a client's logs, in its own folder and wherever it has been
// told to keep them since.
func logFiles(logs platforms.Logs, project string) []string {
	home := absolute(cmp.Or(os.Getenv(logs.HomeVariable), "~/"+logs.Home), ".")
	files := glob(home, logs.Files)
	moved := []string{os.Getenv(logs.Moved.Variable)}
	if logs.Moved.Key != "" {
		moved = append(moved,
			setting(filepath.Join(home, logs.Moved.UserSettings), logs.Moved.Key),
			setting(filepath.Join(project, logs.Moved.ProjectSettings), logs.Moved.Key))
	}
	for _, dir := range moved {
		if dir != "" {
			files = append(files, glob(absolute(dir, project), logs.Moved.Files)...)
		}
	}
	return files
}

func glob(dir, pattern string) []string {
	pattern += "{," + compressedSuffix + "}"
	files, _ := doublestar.Glob(os.DirFS(dir), pattern, doublestar.WithFilesOnly()) // a client that never ran has no folder
	for i, file := range files {
		files[i] = filepath.Join(dir, file)
	}
	return files
}

// setting reads one string from a client's JSON settings, if it is there.
func setting(file, key string) string {
	var settings map[string]any
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &settings) != nil {
		return ""
	}
	value, _ := settings[key].(string)
	return value
}

// absolute resolves a path that may start at "~" or be relative to base.
func absolute(path, base string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, _ := os.UserHomeDir() // without a home there are no logs to find
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	resolved, _ := filepath.Abs(path)
	return cmp.Or(resolved, path)
}

// each calls read for every session, several at once.
func (s *Store) each(sessions []*Session, read func(i int, session *Session) error) {
	const maxReaders = 8 // each holds a buffer
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxReaders))
	for i, session := range sessions {
		group.Go(func() error {
			s.warn(read(i, session))
			return nil
		})
	}
	_ = group.Wait() // failures became warnings
}

// clientsNamed returns the chosen platforms, or with "all" every one whose logs we can read.
func clientsNamed(chosen []string, root string) ([]*platforms.Platform, error) {
	catalog := platforms.Open(os.DirFS(root))
	var clients []*platforms.Platform
	var readable []string
	for _, name := range catalog.Names() {
		client, err := catalog.Get(name)
		if err != nil {
			return nil, err
		}
		if client.Logs.Format == "" {
			continue
		}
		readable = append(readable, name)
		if slices.Contains(chosen, name) || slices.Contains(chosen, "all") {
			clients = append(clients, client)
		}
	}
	for _, name := range chosen {
		if name != "all" && !slices.Contains(readable, name) {
			return nil, exit.Errorf(exit.Usage, "mem reads the logs of %s, not of %q", strings.Join(readable, ", "), name)
		}
	}
	return clients, nil
}

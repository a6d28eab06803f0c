package channel

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// Scope says where a channel is looked for. The empty one is anywhere.
type Scope string

// The scopes.
const (
	ProjectScope Scope = "project"
	GlobalScope  Scope = "global"
	// EveryScope selects the channels of all projects, and the global ones.
	EveryScope Scope = "every"
)

const (
	globalBucket = "_global"
	legacyBucket = "_legacy"
	bucketMarker = ".bucket"
)

// A Store is all channels, as seen from one project.
type Store struct {
	Root string
	// Warn receives what a user should know, though the command goes on.
	Warn func(string)

	// All worktrees of a repository are one project, which is named by its folder in the main
	// checkout. These are real paths.
	cwd, checkout, project string
	// envBucket is the bucket that the environment names.
	envBucket string
}

// OpenStore returns the store as seen from dir.
func OpenStore(dir string, warn func(string)) (*Store, error) {
	s := &Store{Root: os.Getenv(EnvRoot), Warn: warn, envBucket: os.Getenv(EnvProject)}
	if s.envBucket != "" && !isFileName(s.envBucket) {
		return nil, fmt.Errorf("%s must name one folder, not %q", EnvProject, s.envBucket)
	}
	if s.Root == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("%w; set %s to a folder for channels", err, EnvRoot)
		}
		s.Root = filepath.Join(home, trellisdir.Name, "channels")
	}
	var err error
	if s.Root, err = filepath.Abs(s.Root); err != nil {
		return nil, err
	}
	if s.cwd, err = RealPath(dir); err != nil {
		return nil, err
	}
	s.checkout = ProjectOf(s.cwd)
	s.project = cmp.Or(git.InMain(s.checkout), s.checkout)
	return s, nil
}

func (s *Store) lookIn(bucket, name string) (Channel, bool) {
	c := At(filepath.Join(s.Root, bucket, name))
	return c, fsx.Exists(c.Path())
}

func (s *Store) own(name string) (Channel, bool) {
	for _, bucket := range s.homeBuckets() {
		if c, ok := s.lookIn(bucket, name); ok && s.Owns(c) {
			return c, true
		}
	}
	return Channel{}, false
}

// Find returns the one channel that a name means.
func (s *Store) Find(name string, scope Scope) (Channel, error) {
	if !isFileName(name) {
		return Channel{}, CheckName("channel", name)
	}
	global, isGlobal := s.lookIn(globalBucket, name)
	own, isOwn := s.own(name)
	switch {
	case isGlobal && scope == GlobalScope:
		return global, nil
	case isOwn && (scope == ProjectScope || scope == "" && (!isGlobal || own == global)):
		return own, nil
	case scope != "":
		return Channel{}, fmt.Errorf("there is no channel %q in the %s scope", name, scope)
	case isOwn:
		return Channel{}, fmt.Errorf("channel %q exists in this project and globally; choose with --scope", name)
	}
	var found []Channel
	var owners []string
	for _, bucket := range s.buckets() {
		if c, ok := s.lookIn(bucket, name); ok {
			found, owners = append(found, c), append(owners, Owner(c))
		}
	}
	switch len(found) {
	case 0:
		return Channel{}, fmt.Errorf("there is no channel %q; `channel create` makes one and `channel list` shows them", name)
	case 1:
		return found[0], nil
	}
	return Channel{}, fmt.Errorf("channel %q exists in %s; run from its project, or use --scope global",
		name, strings.Join(owners, " and "))
}

// buckets lists every bucket. Channels from before there were buckets lie directly in the
// root; it moves those into legacyBucket.
func (s *Store) buckets() []string {
	var names []string
	entries, _ := os.ReadDir(s.Root) // without a root there are no channels
	for _, entry := range entries {
		name := entry.Name()
		marked := fsx.Exists(filepath.Join(s.Root, name, bucketMarker))
		if marked || name == globalBucket || name == legacyBucket || name == "_default" {
			names = append(names, name)
		} else if flat, ok := s.lookIn("", name); ok && s.moveToLegacy(flat) {
			names = append(names, legacyBucket)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Store) moveToLegacy(flat Channel) bool {
	target := filepath.Join(s.Root, legacyBucket, flat.Name())
	if err := errors.Join(s.makeBucket(legacyBucket), os.Rename(flat.Dir, target)); err != nil {
		s.Warn(fmt.Sprintf("cannot move the old channel %s: %v", flat.Name(), err))
		return false
	}
	s.Warn(fmt.Sprintf("moved the old channel %s to %s", flat.Name(), target))
	return true
}

func (s *Store) makeBucket(name string) error {
	dir := filepath.Join(s.Root, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, bucketMarker), nil, 0o600)
}

func (s *Store) channelsIn(buckets ...string) []Channel {
	var channels []Channel
	for _, bucket := range buckets {
		entries, _ := os.ReadDir(filepath.Join(s.Root, bucket)) // a bucket begins with its first channel
		for _, entry := range entries {
			if c, ok := s.lookIn(bucket, entry.Name()); ok {
				channels = append(channels, c)
			}
		}
	}
	return channels
}

// Folders lists the folders in which the project's channels appear.
func (s *Store) Folders() (folders []string) {
	for _, bucket := range s.homeBuckets() {
		folders = append(folders, filepath.Join(s.Root, bucket))
	}
	return folders
}

// Channels lists the channels of a scope, by default the project's.
func (s *Store) Channels(scope Scope) []Channel {
	all := s.buckets()
	switch scope {
	case EveryScope:
		return s.channelsIn(all...)
	case GlobalScope:
		return s.channelsIn(globalBucket)
	}
	return slices.DeleteFunc(s.channelsIn(s.homeBuckets()...), func(c Channel) bool { return !s.Owns(c) })
}

// IgnoreEnvironment makes the store choose a bucket by its folder, even if the environment
// names one.
func (s *Store) IgnoreEnvironment() { s.envBucket = "" }

// Create begins a channel with the given event, whose Scope says where. With
// replace, a channel of that name is removed first.
func (s *Store) Create(name string, creation eventlog.Event, replace bool) (Channel, error) {
	if err := cmp.Or(CheckName("channel", name), CheckAuthor(creation.By), checkContext(creation.Context)); err != nil {
		return Channel{}, err
	}
	creation.Kind, creation.Cwd = eventlog.Create, cmp.Or(creation.Cwd, s.cwd)
	creation.Scope, creation.Type = cmp.Or(creation.Scope, string(ProjectScope)), cmp.Or(creation.Type, Chat)
	taken := fmt.Errorf("channel %q exists; --force replaces it", name)
	if old, err := s.Find(name, Scope(creation.Scope)); err == nil && old.Creation().Kind != "" {
		if !replace {
			return Channel{}, taken
		}
		if err := old.Remove(); err != nil {
			return Channel{}, err
		}
	}
	bucket := globalBucket
	if Scope(creation.Scope) != GlobalScope {
		bucket, creation.Root = s.newBucket(), s.project
	}
	if err := s.makeBucket(bucket); err != nil {
		return Channel{}, err
	}
	c := At(filepath.Join(s.Root, bucket, name))
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return Channel{}, err
	}
	_, err := c.write(creation, func(log *eventlog.Reader) error {
		if log.End() > 0 {
			return taken
		}
		return nil
	})
	return c, err
}

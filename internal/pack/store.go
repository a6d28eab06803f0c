package pack

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// A Store is a project's packs, locked against other runs.
type Store struct {
	// Unattended keeps git from asking for a password, where nobody could answer.
	Unattended bool

	root   string
	tree   *fsx.Tree
	config spec.Config
	pins   []packpin.Pack
	unlock func()
}

// Open reads the pins of the project at root. Close releases them.
func Open(root string) (*Store, error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	s := &Store{root: root, tree: tree}
	if s.unlock, err = trellisdir.Lock(root, "packs.flock"); err != nil {
		return nil, err
	}
	var problems schemas.Diagnostics
	s.config, err = spec.ReadConfig(tree)
	s.pins, problems = packpin.Load(tree)
	if err == nil {
		err = problems.Err()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close releases the lock.
func (s *Store) Close() { s.unlock() }

// Names lists the packs.
func (s *Store) Names() (names []string) {
	for _, pin := range s.pins {
		names = append(names, pin.Name)
	}
	return names
}

// CheckNames refuses a name that no pack of the project has.
func (s *Store) CheckNames(names []string) error {
	for _, name := range names {
		if len(s.pins) == 0 {
			return errors.New("the project has no packs")
		}
		if !slices.Contains(s.Names(), name) {
			return exit.UnknownName("pack", name, s.Names())
		}
	}
	return nil
}

func (s *Store) pin(name string) (packpin.Pack, bool) {
	if i := slices.Index(s.Names(), name); i >= 0 {
		return s.pins[i], true
	}
	return packpin.Pack{}, false
}

// setPin writes the pins, with that of one name replaced, or removed if nil.
func (s *Store) setPin(name string, pin *packpin.Pack) error {
	s.pins = slices.DeleteFunc(s.pins, func(p packpin.Pack) bool { return p.Name == name })
	if pin != nil {
		s.pins = append(s.pins, *pin)
	}
	file, _, err := s.tree.Resolve(trellisdir.PackPins)
	if err != nil {
		return err
	}
	if len(s.pins) == 0 {
		return os.Remove(s.tree.Abs(file))
	}
	byName := map[string]packpin.Pack{}
	for _, p := range s.pins {
		byName[p.Name] = p
	}
	out := bytes.NewBufferString("# Written by `trellis-gen pack`. Commit it with packs/.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(map[string]any{"packs": byName}), encoder.Close()); err != nil {
		return err
	}
	return fsx.WriteFile(s.tree.Abs(file), out.Bytes(), 0o666)
}

// stagingFolder makes an empty folder for a pack's files, which nothing reads yet.
func (s *Store) stagingFolder() (string, error) {
	dir, err := s.tree.Locate(trellisdir.Runtime + "/pack.new")
	if err != nil {
		return "", err
	}
	return dir, errors.Join(os.RemoveAll(dir), fsx.MkdirAll(dir))
}

// removeFolder removes a pack's folder. If its files are not the pinned ones, somebody has
// edited them, so they move to a backup, whose path is returned.
func (s *Store) removeFolder(name string) (backup string, err error) {
	dir, err := s.tree.Locate(trellisdir.Packs + "/" + name)
	if err != nil || !fsx.Exists(dir) {
		return "", err
	}
	if pin, pinned := s.pin(name); pinned && pin.Verify() == nil {
		return "", os.RemoveAll(dir)
	}
	backup = trellisdir.NewBackupDir() + "/" + name
	target, err := s.tree.Locate(backup)
	if err == nil {
		err = fsx.Move(dir, target)
	}
	return backup, err
}

// base is the folder from which a pack's relative address is read, and in which git is asked: the
// project's root, or the folder of a personal source.
func (s *Store) base() string {
	if s.tree.Home() != nil {
		return s.tree.Abs(trellisdir.Name)
	}
	return s.root
}

// ignored returns a vendored file that git would not commit, or "". Another
// checkout would then lack it, and fail the hash.
func (s *Store) ignored(dir string, files []blob) string {
	if s.tree.Home() != nil {
		dir = strings.TrimPrefix(dir, trellisdir.Name+"/")
	}
	var paths strings.Builder
	for _, file := range files {
		fmt.Fprintf(&paths, "%s/%s\x00", dir, file.path)
	}
	cmd := git.Command(s.base(), "check-ignore", "-z", "--stdin")
	cmd.Stdin = strings.NewReader(paths.String())
	out, _ := cmd.Output() // it fails if there is none, or no repository
	first, _, _ := strings.Cut(string(out), "\x00")
	return first
}

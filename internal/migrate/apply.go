package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/scaffold"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// An import first writes its new files to stageDir, then its list of steps to
// stepsFile, and only then changes the project. If it is killed before stepsFile
// exists, nothing has changed. If it is killed later, the next run repeats the steps.
const (
	stageDir  = trellisdir.Runtime + "/import"
	stepsFile = trellisdir.PendingImport
	flockFile = trellisdir.Runtime + "/import.flock"
)

// steps are what an import does besides moving its files in. Each may be repeated.
type steps struct {
	Init *newProject
	// Links are removed.
	Links []string
	// Takeover makes the imported files ours.
	Takeover generators.Options
	Basis    basis
}

type newProject struct{ Platforms, NativeAgents []string }

// An Outcome is the result of the generate run that ends an import.
type Outcome struct {
	Project *generators.Project
	Plan    *generators.Plan
}

// Apply writes the source and generates. If generate refuses, everything is put
// back as it was; with generators.ErrConflicts the Outcome names the files.
func (m *Migration) Apply() (*Outcome, error) {
	root := m.tree.Abs(".")
	undo, err := m.snapshot()
	if err != nil {
		return nil, err
	}
	unlock, err := lockImports(root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if stateOf(root) != m.basis {
		return nil, errors.New("another run has changed the project meanwhile; import again")
	}
	var outcome *Outcome
	if err = m.stage(root); err == nil {
		outcome, err = m.steps.run(root)
	}
	switch {
	case err == nil:
	case outcome != nil && !errors.Is(err, generators.ErrConflicts): // some originals may be gone
		err = fmt.Errorf("%w; once that is fixed, `trellis-gen import` finishes the job", err)
	default:
		if failed := errors.Join(clearStage(root), undo()); failed != nil {
			err = fmt.Errorf("%w; undoing the import failed too: %w", err, failed)
		}
	}
	return outcome, err
}

// Resume finishes an import that was interrupted, and returns nil if there is
// none. Force is as in generators.Options.
func Resume(root string, force []string) (*Outcome, error) {
	if _, err := os.Lstat(filepath.Join(root, stepsFile)); err != nil {
		return nil, nil //nolint:nilerr // there is nothing to finish
	}
	unlock, err := lockImports(root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	data, err := os.ReadFile(filepath.Join(root, stepsFile))
	if err != nil {
		return nil, ignoring(fs.ErrNotExist, err) // it was still running
	}
	var pending steps
	if err := json.Unmarshal(data, &pending); err != nil {
		return nil, fmt.Errorf("%s: %w; delete it, and import again", stepsFile, err)
	}
	if !pending.fitTo(root) {
		return nil, clearStage(root)
	}
	pending.Takeover.Force = append(pending.Takeover.Force, force...)
	return pending.run(root)
}

// stateOf returns a fingerprint that changes when another run imports or generates.
func stateOf(root string) (state string) {
	for _, name := range []string{trellisdir.Config, lock.File, stepsFile} {
		state += hashOnDisk(root, name)
	}
	return state
}

// locate gives the path on disk of a name in the project. Its last part is not
// followed, so that removing a link never touches what it leads to.
func locate(root, name string) (string, error) {
	tree, err := fsx.OpenTree(root) // anew, since a tree remembers which folders exist
	if err != nil {
		return "", err
	}
	return tree.Locate(name)
}

func lockImports(root string) (unlock func(), err error) {
	file, err := locate(root, flockFile)
	if err != nil {
		return nil, err
	}
	return fsx.Lock(file)
}

func clearStage(root string) error {
	for _, name := range []string{stepsFile, stageDir} {
		file, err := locate(root, name)
		if err = cmp.Or(err, os.RemoveAll(file)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Migration) stage(root string) error {
	stage, err := locate(root, stageDir)
	if err = cmp.Or(err, clearStage(root)); err != nil {
		return err
	}
	if err := cmp.Or(parallel.Map(m.Written, func(name string) error {
		staged := filepath.Join(stage, filepath.FromSlash(name))
		return fsx.WriteNew(staged, m.writes[name].content, m.writes[name].mode)
	})...); err != nil {
		return err
	}
	m.steps.Basis = m.basisOnDisk()
	m.writes = nil                   // generating needs the memory
	data, _ := json.Marshal(m.steps) // it holds nothing but text
	return fsx.WriteAlone(filepath.Join(filepath.Dir(stage), path.Base(stepsFile)), data, 0o666)
}

// run does the steps and generates. The Outcome is nil unless outputs may have been written.
func (s *steps) run(root string) (*Outcome, error) {
	if s.Init != nil {
		if err := s.Init.create(root); err != nil {
			return nil, err
		}
	}
	for _, name := range s.Links {
		if err := removeLink(root, name); err != nil {
			return nil, err
		}
	}
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	if err := moveIn(tree, trellisdir.Name); err != nil {
		return nil, err
	}
	s.Takeover.EndsImport = true
	project, err := generators.Open(root, s.Takeover)
	if err != nil {
		return nil, err
	}
	plan, err := project.Generate()
	if plan == nil {
		return nil, err
	}
	if err == nil {
		err = clearStage(root)
	}
	return &Outcome{project, plan}, err
}

func (n *newProject) create(root string) error {
	if _, err := scaffold.Init(root, scaffold.InitOptions{Platforms: n.Platforms}); err != nil {
		return err
	}
	file := filepath.Join(root, trellisdir.Config)
	config, err := os.ReadFile(file)
	if err != nil || n.NativeAgents == nil {
		return err
	}
	return fsx.WriteAlone(file, []byte(configured(config, nil, n.NativeAgents)), 0o666)
}

// removeLink removes a symbolic link, but not a file that an interrupted run put in its place.
func removeLink(root, name string) error {
	link, err := locate(root, name)
	if info, _ := os.Lstat(link); err != nil || info == nil || info.Mode()&fs.ModeSymlink == 0 {
		return err
	}
	return os.Remove(link)
}

// moveIn puts a staged file or folder in its place, with one rename if nothing is there yet.
func moveIn(tree *fsx.Tree, name string) error {
	staged, stagedInfo, err := tree.Resolve(stageDir + "/" + name)
	if err != nil || stagedInfo == nil {
		return err
	}
	target, info, err := tree.Resolve(name)
	if err != nil {
		return err
	}
	if !stagedInfo.IsDir() && info != nil {
		err = os.Chmod(tree.Abs(staged), info.Mode().Perm())
	}
	if !stagedInfo.IsDir() || info == nil {
		return cmp.Or(err, os.Rename(tree.Abs(staged), tree.Abs(target)))
	}
	entries, err := fs.ReadDir(tree, staged)
	for _, entry := range entries {
		err = cmp.Or(err, moveIn(tree, name+"/"+entry.Name()))
	}
	return err
}

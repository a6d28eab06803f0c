package migrate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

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
	// Removed are files of the source.
	Removed []string
	// Deleted are another tool's files. They go once all that replaces them is in place.
	Deleted []string
	// Takeover makes the imported files ours.
	Takeover generators.Options
	Basis    basis
}

// Apply writes the source and generates. It writes nothing if Check fails.
func (m *Migration) Apply() (*Outcome, error) {
	outcome, err := m.Check()
	if err != nil || outcome == nil {
		return outcome, err
	}
	root := m.Tree.Abs(".")
	unlock, err := lockImports(root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if stateOf(root) != m.basis {
		return nil, errors.New("another run has changed the project meanwhile; import again")
	}
	pending, err := m.stage(root)
	if err != nil {
		return nil, errors.Join(err, clearStage(root))
	}
	options := m.takeover
	if !slices.ContainsFunc(outcome.Project.Output.Files, func(file *generators.File) bool { return m.writes[file.Path] != nil }) {
		options.Earlier = outcome.Plan
	}
	outcome, err = pending.run(root, outcome.Project.With(options))
	if err != nil && !errors.Is(err, generators.ErrConflicts) {
		err = fmt.Errorf("%w; once that is fixed, `trellis-gen import` finishes the job", err)
	}
	return outcome, err
}

// Resume finishes an import that was interrupted, and returns nil if there is
// none. Force is as in generators.Options.
func Resume(root string, force []string) (*Outcome, error) {
	if _, err := os.Lstat(fsx.PathIn(root, stepsFile)); err != nil {
		return nil, nil //nolint:nilerr // there is nothing to finish
	}
	unlock, err := lockImports(root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	data, err := os.ReadFile(fsx.PathIn(root, stepsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil //nolint:nilnil // it was still running, and has finished
	} else if err != nil {
		return nil, err
	}
	var pending steps
	if err := json.Unmarshal(data, &pending); err != nil {
		return nil, fmt.Errorf("%s: %w; delete it, and import again", stepsFile, err)
	}
	if !pending.fitTo(root) {
		return nil, clearStage(root)
	}
	pending.Takeover.Force = append(pending.Takeover.Force, force...)
	return pending.run(root, nil)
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

func (m *Migration) stage(root string) (*steps, error) {
	stage, err := locate(root, stageDir)
	if err = cmp.Or(err, clearStage(root)); err != nil {
		return nil, err
	}
	pending := &steps{Takeover: m.takeover, Deleted: m.deleted}
	var written []string
	for name, file := range m.writes {
		if file == nil {
			pending.Removed = append(pending.Removed, name)
		} else {
			written = append(written, name)
		}
	}
	slices.Sort(written)
	if err := m.copyInto(stage, written); err != nil {
		return nil, err
	}
	pending.Basis = m.basisOnDisk(written)
	data, _ := json.Marshal(pending) // it holds nothing but text
	return pending, fsx.WriteAlone(filepath.Join(filepath.Dir(stage), path.Base(stepsFile)), data, 0o666)
}

// copyInto writes planned files below dir. The system locks a folder to add a file, so each
// folder is one job.
func (m *Migration) copyInto(dir string, names []string) error {
	byFolder := map[string][]string{}
	for _, name := range names {
		byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], name)
	}
	return cmp.Or(parallel.Map(slices.Sorted(maps.Keys(byFolder)), func(folder string) error {
		for _, name := range byFolder[folder] {
			file := m.writes[name]
			if err := fsx.CopyNew(filepath.Join(dir, filepath.FromSlash(name)), file.Content, file.Mode); err != nil {
				return err
			}
		}
		return nil
	})...)
}

// run does the steps and generates. Project is the new source if it is rendered already, or nil.
func (s *steps) run(root string, project *generators.Project) (*Outcome, error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	for _, name := range s.Removed {
		file, err := tree.Locate(name)
		if err = cmp.Or(err, fsx.Remove(file)); err != nil {
			return nil, err
		}
	}
	// With its config the folder is a project, in which `generate` can finish the job too.
	if err := cmp.Or(moveIn(tree, trellisdir.Config), moveIn(tree, ".")); err != nil {
		return nil, err
	}
	for _, name := range s.Deleted {
		if err := deleteWithFolders(root, name); err != nil {
			return nil, err
		}
		project = nil // it has seen these files
	}
	if _, err := scaffold.Init(root, scaffold.InitOptions{}); err != nil {
		return nil, err
	}
	if s.Takeover.EndsImport = true; project == nil {
		if project, err = generators.Open(root, s.Takeover); err != nil {
			return nil, err
		}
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

func deleteWithFolders(root, name string) error {
	file, err := locate(root, name)
	if err != nil {
		return err
	}
	err = fsx.Remove(file)
	for dir := filepath.Dir(file); len(dir) > len(root) && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return err
}

// moveIn puts a staged file or folder in its place, with one rename if nothing is there yet.
func moveIn(tree *fsx.Tree, name string) error {
	staged, stagedInfo, err := tree.Resolve(path.Join(stageDir, name))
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
	// A home's folders lie apart, so there each file moves by itself.
	if !stagedInfo.IsDir() || info == nil && tree.Home() == nil {
		return cmp.Or(err, fsx.Move(tree.Abs(staged), tree.Abs(target)))
	}
	entries, err := fs.ReadDir(tree, staged)
	for _, entry := range entries {
		err = cmp.Or(err, moveIn(tree, path.Join(name, entry.Name())))
	}
	return err
}

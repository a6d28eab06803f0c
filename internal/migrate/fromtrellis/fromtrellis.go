// Package fromtrellis implements `import --from trellis`, which moves a project
// that Trellis installed over to trellis-gen.
//
// Files that Trellis wrote and nobody edited are removed, since generate writes
// their replacements. An edited agent, skill or command is copied into the source,
// where it takes the place of the built-in one. Tasks, specs and journals are not
// touched. Plan works out the changes and checks that generate will accept the
// result, and Migration.Apply makes them.
package fromtrellis

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

const (
	// BackupDir gets a copy of each file before it is changed or removed.
	BackupDir = trellisdir.Runtime + "/trellis-backup"
	// asideDir keeps the edited files that have no place in the source.
	asideDir = trellisdir.Name + "/imported"
)

// A Migration is the changes that move one project over.
type Migration struct {
	*migrate.Migration
	// Steps say what Apply does, a line for each.
	Steps []Step
	// Notes say what the user still has to look at.
	Notes []string
	// Replaced lists the files that are removed because they are as Trellis wrote them.
	Replaced []string

	tree     *fsx.Tree
	writes   map[string]file
	removals []string
}

// A Step describes a change.
type Step string

func (s Step) String() string { return string(s) }

type file struct {
	content []byte
	mode    fs.FileMode
}

// A planner works out a Migration from what Trellis installed.
type planner struct {
	Migration
	installation
	config spec.Config
	// keptCommands has, for each settings file, the commands that it will still run.
	keptCommands map[string]string
	// enabled names the platforms that the project will have.
	enabled []string
	// scriptsGone is true if Trellis's runtime is removed.
	scriptsGone bool
}

// Plan works out the migration of the project at root, and writes nothing. It fails
// if generate would refuse the result.
func Plan(root string) (*Migration, error) {
	p, err := plan(root)
	if err != nil {
		return nil, err
	}
	p.planCalls()
	if err := p.check(); err != nil {
		return nil, err
	}
	return &p.Migration, nil
}

// Installed reports whether the project at root has files of Trellis's that Plan would move over.
func Installed(root string) bool {
	_, err := plan(root)
	return err == nil
}

func plan(root string) (*planner, error) {
	m, err := migrate.Start(root)
	if err != nil {
		return nil, err
	}
	tree := m.Tree
	p := &planner{Migration: Migration{Migration: m, tree: tree, writes: map[string]file{}}, keptCommands: map[string]string{}}
	if p.installation, err = readInstallation(tree); err != nil {
		return nil, err
	}
	if p.config, err = spec.ReadConfig(tree); err != nil {
		return nil, err
	}
	stages := []func() error{
		p.planConfig, p.planRoles, p.planItems, p.planWorkflow, p.planInstructions, p.planSettings, p.planPrograms,
	}
	if p.catchingUp { // the source is the whole team's, and has moved over already
		stages = []func() error{p.planItems, p.planSettings, p.planPrograms, p.requirePlatforms}
	}
	for _, stage := range stages {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	if p.catchingUp && len(p.writes)+len(p.removals) == 0 {
		return nil, errNotInstalled
	}
	if !p.hasList {
		p.note("there is no %s to tell which files were edited, so all count as edited", hashesFile)
	}
	if p.Replaced != nil {
		p.step("remove %s that Trellis wrote and nobody edited, from %s",
			text.Count(len(p.Replaced), "file"), strings.Join(foldersOf(p.Replaced), ", "))
	}
	p.step("keep a copy of all that changes in %s/", BackupDir)
	p.removals = append(p.removals, versionFile, hashesFile)
	for name := range p.writes {
		if _, _, err := tree.Resolve(name); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// foldersOf names the places of some files, to a depth of two.
func foldersOf(files []string) (folders []string) {
	for _, name := range files {
		parts := strings.SplitAfterN(name, "/", 3)
		folders = append(folders, strings.Join(parts[:min(len(parts), 2)], ""))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (p *planner) step(format string, args ...any) {
	p.Steps = append(p.Steps, Step(fmt.Sprintf(format, args...)))
}

func (p *planner) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *planner) write(name, content string) { p.writes[name] = file{[]byte(content), 0o666} }

// removeUnedited removes a file that is as Trellis wrote it.
func (p *planner) removeUnedited(name string) {
	p.removals = append(p.removals, name)
	p.Replaced = append(p.Replaced, name)
}

// setAside moves an edited file to where no client loads it.
func (p *planner) setAside(name string) error {
	edited, err := p.read(name)
	if err == nil {
		p.writes[p.aside(name)] = edited
		p.removals = append(p.removals, name)
	}
	return err
}

// aside is where setAside puts a file. One person's own edits stay out of git.
func (p *planner) aside(name string) string {
	if p.catchingUp {
		return inFolder(BackupDir, name)
	}
	return inFolder(asideDir, name)
}

// inFolder returns the path of a file's copy in dir. The leading dot is dropped, or
// clients would load the copy too.
func inFolder(dir, name string) string { return dir + "/" + strings.TrimPrefix(name, ".") }

func (m *Migration) read(name string) (file, error) {
	content, err := fsx.ReadFile(m.tree, name, trellisdir.MaxAssetBytes)
	if err != nil {
		return file{}, err
	}
	info, err := m.tree.Stat(name)
	if err != nil {
		return file{}, err
	}
	return file{content, info.Mode().Perm()}, nil
}

// readText returns a file as it is saved, or "" if there is none.
func (m *Migration) readText(name string) (string, error) {
	f, err := m.read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(f.content), err
}

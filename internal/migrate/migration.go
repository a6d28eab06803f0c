// Package migrate implements `trellis-gen import`.
//
// A Migration is one planned change of the source, with the clients' files that
// it takes over. Whatever fills it, Preview renders it without writing, and Apply
// writes it and generates. AddClients fills it from clients' own files, and from
// rulesync's. Packages edits and fromtrellis fill it from hand edits and from Trellis.
package migrate

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/scaffold"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// A Migration is an import that is being planned.
type Migration struct {
	Report
	Tree *fsx.Tree
	// Project is the project as it is now, or nil if the folder is none yet.
	Project *generators.Project

	// writes has the planned files by where their links lead, and nil for those to remove.
	writes   map[string]*fsx.Planned
	takeover generators.Options
	deleted  []string
	// basis is the state of the project from which this was planned.
	basis string
	// preview is kept until the next change, so that Apply need not load the source again.
	preview *Outcome
}

// An Outcome is the planned source, rendered, and what generating it changes.
type Outcome struct {
	Project *generators.Project
	Plan    *generators.Plan
}

// New starts a migration of the folder root, which need not be a project yet.
func New(root string) (*Migration, error) {
	m, err := Start(root)
	if err == nil && fsx.ExistsIn(m.Tree, trellisdir.Config) {
		m.Project, err = generators.Open(root, generators.Options{})
	} else if err == nil {
		err = scaffold.CheckRoot(m.Tree)
	}
	return m, err
}

// Start is New for a folder whose .trellis/ is not ours to load yet.
func Start(root string) (m *Migration, err error) {
	// The state comes first: a tree remembers which folders it found, and must not be older than that.
	m = &Migration{basis: stateOf(root), Report: Report{Imported: map[string]int{}}, writes: map[string]*fsx.Planned{}}
	m.takeover = generators.Options{Claims: map[string][]merge.Claim{}, EndsImport: true}
	m.Tree, err = fsx.OpenTree(root)
	return m, err
}

// resolved returns where the links in a path lead.
func (m *Migration) resolved(name string) string {
	if target, _, err := m.Tree.Resolve(name); err == nil { // reading or writing it reports an error
		return target
	}
	return name
}

func (m *Migration) exists(name string) bool { return fsx.ExistsIn(m.Tree, name) }

// ReadSource returns a file as the migration has it so far.
func (m *Migration) ReadSource(name string) ([]byte, error) {
	switch planned, changed := m.writes[m.resolved(name)]; {
	case planned != nil:
		return fsx.ReadAll(planned.Content)
	case changed:
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return fsx.ReadFile(m.Tree, name, trellisdir.MaxTextBytes)
}

// Write plans a file, in the source or anywhere else in the project.
func (m *Migration) Write(name string, content []byte, executable bool) {
	m.Copy(name, fsx.Bytes(content), executable)
}

// Copy is Write for content that need not be in memory.
func (m *Migration) Copy(name string, content fsx.Content, executable bool) {
	mode := fs.FileMode(0o666)
	if executable {
		mode = 0o777
	}
	m.writes[m.resolved(name)], m.preview = &fsx.Planned{Content: content, Mode: mode}, nil
}

// WriteMode is Write with the mode that the file gets if it is new.
func (m *Migration) WriteMode(name string, content []byte, mode fs.FileMode) {
	m.writes[m.resolved(name)], m.preview = &fsx.Planned{Content: fsx.Bytes(content), Mode: mode}, nil
}

// WriteText is Write that keeps the line ends of a file that exists.
func (m *Migration) WriteText(name, content string) {
	old, _ := fsx.ReadFile(m.Tree, name, trellisdir.MaxTextBytes) // a new file has none
	m.Write(name, []byte(text.WithLineEndsOf(old, content)), false)
}

// Remove plans to delete a file. Outside the source, an output may take its
// place, and it is kept in a backup.
func (m *Migration) Remove(name string) {
	if strings.HasPrefix(name, trellisdir.Name+"/") {
		m.writes[m.resolved(name)] = nil
	} else {
		m.takeover.Adopt = append(m.takeover.Adopt, m.resolved(name))
	}
	m.preview = nil
}

// Delete plans to remove another tool's file, or a link without its target, before generating.
// The folders that this leaves empty go too. It makes no backup.
func (m *Migration) Delete(name string) {
	m.deleted, m.takeover.Adopt, m.preview = append(m.deleted, name), append(m.takeover.Adopt, name), nil
}

// Force lets generating replace files that were edited by hand.
func (m *Migration) Force(paths ...string) {
	m.takeover.Force, m.preview = append(m.takeover.Force, paths...), nil
}

// Claim makes entries of a settings file ours, to be kept, replaced or removed as the source says.
func (m *Migration) Claim(file string, claims ...merge.Claim) {
	if file = m.resolved(file); len(claims) > 0 {
		m.takeover.Claims[file], m.preview = append(m.takeover.Claims[file], claims...), nil
	}
}

// EditYAML changes one of the source's YAML files, named without its extension, and keeps its comments.
func (m *Migration) EditYAML(name string, change func(root *yaml.Node) error) error {
	file := trellisdir.Name + "/" + name + ".yml"
	if !m.exists(file) {
		file = trellisdir.Name + "/" + name + ".yaml"
	}
	old, err := m.ReadSource(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Without a config there is no project, so nothing has checked this file yet.
	if _, problems := schemas.Load(schemas.Kind(name), file, old, nil); old != nil && problems.HasErrors() {
		return problems
	}
	source, _ := text.Decode(old) // it has loaded
	edited, err := yamledit.Edit(source, change)
	m.WriteText(file, edited)
	return err
}

// Preview loads and renders the planned source, and compares the result with the
// disk. It writes nothing. With an error from the comparison, only the Plan is nil.
func (m *Migration) Preview() (*Outcome, error) {
	if m.preview != nil {
		return m.preview, nil
	}
	project, err := generators.Preview(m.Tree.Abs("."), m.Tree.With(m.writes), m.takeover)
	if err != nil {
		return nil, err
	}
	plan, err := project.Plan()
	if err != nil {
		return &Outcome{Project: project}, err
	}
	m.preview = &Outcome{project, plan}
	return m.preview, nil
}

// Check completes the Report, and fails if Apply would. With
// generators.ErrConflicts the Outcome names the files.
func (m *Migration) Check() (*Outcome, error) {
	m.Written, m.TakenOver = nil, slices.Concat(m.takeover.Adopt, m.takeover.Force, slices.Collect(maps.Keys(m.takeover.Claims)))
	for _, name := range slices.Sorted(maps.Keys(m.writes)) {
		if strings.HasPrefix(name, m.resolved(trellisdir.Name)+"/") {
			m.Written = append(m.Written, name)
		} else {
			m.TakenOver = append(m.TakenOver, name)
		}
	}
	m.TakenOver = sortedSet(m.TakenOver)
	slices.SortFunc(m.Skipped, func(a, b Skipped) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Why, b.Why)) })
	if m.Skipped = slices.Compact(m.Skipped); m.Empty() {
		return nil, nil //nolint:nilnil // there is nothing to render
	}
	outcome, err := m.Preview()
	if err != nil {
		return nil, err
	}
	m.Removed = nil
	for _, change := range outcome.Plan.Changes {
		if change.Action == generators.Remove {
			m.Removed = append(m.Removed, change.Path)
		}
	}
	if len(outcome.Plan.Conflicts) > 0 {
		return outcome, generators.ErrConflicts
	}
	return outcome, nil
}

func sortedSet(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }

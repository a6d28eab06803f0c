// Package migrate implements `trellis-gen import`. It brings what a team already
// has into the source: clients' own files, hand edits of generated files, and
// rulesync projects. Package fromtrellis handles projects that Trellis installed.
//
// Plan works out the import and writes nothing. It converts each client's file to
// the source's format by reading the platform's data backwards, renders the result,
// and keeps as overrides whatever did not come out the same. Migration.Apply then
// writes the source and generates.
package migrate

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Options narrow an import. The zero value takes all that the clients in use have.
type Options struct {
	// From names the platforms whose files are read.
	From []string
	// Rulesync reads a rulesync project first, and knows its outputs for copies.
	Rulesync bool
	// Paths limits the import to these files or folders, from the project root.
	// An edit of a generated file among them is copied into its source.
	Paths []string
}

// A migrator works out a Migration.
type migrator struct {
	Migration
	options Options
	all     []*platforms.Platform
	// clients are the platforms whose files are read, those in the source's own format first.
	clients []*platforms.Platform

	// The project as it is. Without one, these are empty.
	project         *generators.Project
	config          spec.Config
	locked          map[string][]lock.Record
	conflicts       []generators.Conflict
	generated       map[string]bool
	edited          map[string]bool
	existing        map[identity][]*spec.Item
	assets          map[*spec.Item][]spec.Asset
	hasInstructions bool
	// policy is a generated policy file that was found without its source; see orphans.go.
	policy *policy.Policy

	seen    map[string]bool
	decoded map[string]spec.Fields
	// ignored has the files and folders that git ignores, once it has been asked.
	ignored map[string]bool
	// editedSources has the new text of each source file that took a hand edit.
	editedSources map[string]string
	// planned has the paths of writes, in lower case.
	planned map[string]bool
	// sharedLinks has the links by which two clients share a file, with that file.
	sharedLinks map[string]string
	// read gives, for each file, the name under which it was first met.
	read         map[string]string
	families     map[identity]*family
	order        []*family
	instructions []*instruction
	// sharing lists the platforms whose own instructions import the shared file.
	sharing  []string
	used     map[string]bool
	dispatch map[string]bool // the platforms to switch to native sub-agents
	settings foundSettings
	rulesync rulesyncOutputs
}

// Plan works out the import into the folder root, which need not be a project yet.
func Plan(root string, options Options) (*Migration, error) {
	m, err := newMigrator(root, options)
	if err != nil {
		return nil, err
	}
	if err := m.importEdits(); err != nil {
		return nil, err
	}
	if err := m.readOrphanPolicy(); err != nil {
		return nil, err
	}
	// A rulesync project's source says more than its outputs do, so read that.
	if m.project == nil && options.From == nil && options.Paths == nil && m.exists(rulesyncDir) {
		m.options.Rulesync = true
	}
	if m.options.Rulesync {
		if err := m.readRulesync(); err != nil {
			return nil, err
		}
	}
	m.chooseClients()
	var files []*clientFile
	for _, p := range m.clients {
		m.findInstructions(p)
		files = append(files, m.findItems(p)...)
		if err := m.findSettings(p); err != nil {
			return nil, err
		}
	}
	m.followSharing()
	m.addCopies(slices.DeleteFunc(files, m.isRulesyncOutput))
	m.saveInstructions()
	m.listLeftovers()
	if err := errors.Join(m.saveSettings(), m.saveConfig()); err != nil {
		return nil, err
	}
	m.finish()
	return new(m.Migration), nil // a copy, so that the memory of all that was read can be freed
}

// Detect lists what `import --from` would find files of in the folder root.
func Detect(root string) (origins []string) {
	m, err := newMigrator(root, Options{})
	if err != nil {
		return nil // generating says what is wrong
	}
	if m.exists(rulesyncDir) {
		return []string{Rulesync}
	}
	m.chooseClients()
	for _, p := range m.clients {
		count := len(m.instructions) + m.settings.count()
		m.findInstructions(p)
		_ = m.findSettings(p) // the import says what is wrong
		if len(m.findItems(p)) > 0 || len(m.instructions)+m.settings.count() > count {
			origins = append(origins, p.Name)
		}
	}
	return origins
}

func newMigrator(root string, options Options) (*migrator, error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	all, problems := platforms.Open(tree).Select([]string{spec.AllPlatforms})
	if problems.HasErrors() {
		return nil, problems
	}
	m := &migrator{
		Migration: Migration{
			Report: Report{Imported: map[string]int{}},
			tree:   tree,
			writes: map[string]file{},
			steps:  steps{Takeover: generators.Options{Claims: map[string][]merge.Claim{}}},
			basis:  stateOf(root),
		},
		options:       options,
		all:           all,
		locked:        map[string][]lock.Record{},
		generated:     map[string]bool{},
		edited:        map[string]bool{},
		existing:      map[identity][]*spec.Item{},
		assets:        map[*spec.Item][]spec.Asset{},
		seen:          map[string]bool{},
		decoded:       map[string]spec.Fields{},
		editedSources: map[string]string{},
		planned:       map[string]bool{},
		sharedLinks:   map[string]string{},
		read:          map[string]string{},
		families:      map[identity]*family{},
		used:          map[string]bool{},
		dispatch:      map[string]bool{},
		settings: foundSettings{
			changed:     map[string]*spec.Server{},
			knownRules:  map[ruleKey]bool{},
			editedHooks: map[int]*spec.Hook{},
		},
	}
	if m.exists(trellisdir.Config) {
		err = m.openProject(root)
	}
	return m, err
}

// openProject learns what the source has, and which files came from it.
func (m *migrator) openProject(root string) (err error) {
	if m.project, err = generators.Open(root, generators.Options{}); err != nil {
		return err
	}
	plan, err := m.project.Plan()
	if err != nil {
		return err
	}
	m.config, m.conflicts = m.project.Source.Config, plan.Conflicts
	for file, records := range plan.Owned() {
		m.locked[m.resolved(file)] = append(m.locked[m.resolved(file)], records...)
	}
	for _, file := range m.project.Output.Files {
		m.generated[m.resolved(file.Path)] = true
	}
	for _, change := range plan.Changes {
		obsolete := change.Action == generators.Remove && m.owns(change.Path, lock.Whole)
		m.generated[change.Path] = m.generated[change.Path] || obsolete
	}
	for _, conflict := range plan.Conflicts {
		m.generated[conflict.Path] = false
		m.edited[conflict.Path] = conflict.Entry == "" && m.locked[conflict.Path] != nil
	}
	for _, model := range m.project.Source.Items() {
		if isOwnSource(model.Source) {
			id := identity{model.Kind, model.Name}
			m.existing[id] = append(m.existing[id], model)
			m.hasInstructions = m.hasInstructions || model.Kind == spec.KindInstructions
		}
	}
	for _, rule := range m.project.Source.Settings.Permissions {
		m.settings.knownRules[keyOf(rule)] = true
	}
	grants := func(rule spec.Permission) bool { return rule.Effect == spec.Allow }
	hasAllows := slices.ContainsFunc(m.project.Source.Settings.Permissions, grants)
	if m.options.Paths == nil && len(m.project.Platforms) > 1 && hasAllows {
		m.settings.verbatimGrantsOnly = true
	}
	for _, skill := range m.project.Source.Skills {
		m.assets[&skill.Item] = skill.Assets
	}
	return nil
}

// isOwnSource is false for what comes from a pack, the built-in one included.
func isOwnSource(file string) bool {
	return strings.HasPrefix(file, trellisdir.Name+"/") && !strings.HasPrefix(file, trellisdir.Name+"/packs/")
}

func (m *migrator) owns(file string, kind lock.Kind) bool {
	return slices.ContainsFunc(m.locked[m.resolved(file)], func(record lock.Record) bool { return record.Kind == kind })
}

func (m *migrator) isEnabled(p *platforms.Platform) bool {
	return slices.Contains(m.config.Platforms, p.Name) || slices.Contains(m.config.Platforms, spec.AllPlatforms)
}

// chooseClients orders the platforms to read. A file that many read, such as
// AGENTS.md, goes to the first, so those that the team shows no sign of come last.
func (m *migrator) chooseClients() {
	var inUse, presumed []*platforms.Platform
	for _, p := range m.all {
		detected := slices.ContainsFunc(p.Detect, m.exists)
		switch {
		case m.options.From != nil && !slices.Contains(m.options.From, p.Name):
		case m.options.From != nil || detected || m.isEnabled(p) || m.used[p.Name]:
			inUse = append(inUse, p)
			m.used[p.Name] = m.used[p.Name] || m.project == nil
		case p.Default:
			presumed = append(presumed, p)
		}
	}
	m.clients = slices.Concat(inUse, presumed)
	inSourceFormat := func(p *platforms.Platform) bool { return p.Agent.ImportVerbatim }
	if i := slices.IndexFunc(m.clients, inSourceFormat); i > 0 && i < len(inUse) {
		first := m.clients[i]
		m.clients = slices.Insert(slices.Delete(m.clients, i, i+1), 0, first)
	}
}

// followSharing reads the shared instructions too, if a client's file imports them.
func (m *migrator) followSharing() {
	for _, p := range m.all {
		if m.sharing != nil && p.Default && m.isShared(p.Instructions.File) {
			if m.options.Paths != nil {
				m.options.Paths = append(m.options.Paths, p.Instructions.File)
			}
			m.findInstructions(p)
		}
	}
}

func (m *migrator) use(p *platforms.Platform) { m.used[p.Name] = true }

// enabledOf names those of some platforms that the project will have.
func (m *migrator) enabledOf(names []string) string {
	var enabled []string
	for _, p := range m.all {
		if slices.Contains(names, p.Name) && (m.isEnabled(p) || m.used[p.Name] || slices.Contains(m.clients, p)) {
			enabled = append(enabled, p.Name)
		}
	}
	return strings.Join(enabled, ", ")
}

func (m *migrator) inScope(file string) bool {
	return m.options.Paths == nil || slices.ContainsFunc(m.options.Paths, func(given string) bool {
		return given == "." || given == file || strings.HasPrefix(file, given+"/")
	})
}

// saveConfig enables the platforms whose files are taken over, which would
// otherwise be removed.
func (m *migrator) saveConfig() error {
	for _, p := range m.all {
		if m.used[p.Name] && !m.isEnabled(p) {
			m.Enabled = append(m.Enabled, p.Name)
		}
	}
	nativeAgents := slices.Sorted(maps.Keys(m.dispatch))
	if m.project == nil {
		m.steps.Init = &newProject{m.Enabled, nativeAgents}
		return nil
	}
	data, err := m.readSource(trellisdir.Config)
	if err == nil && len(m.Enabled)+len(nativeAgents) > 0 {
		m.writeText(trellisdir.Config, configured(data, m.Enabled, nativeAgents))
	}
	return err
}

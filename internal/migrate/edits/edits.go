// Package edits carries hand edits of generated files back to the source, for `import PATH`.
//
// It never reads a generated file as a whole. It takes the difference between what the
// generator gives and what is on disk, and makes that change in the source. So what a client
// never saw stays in the source, and what the generator added or respelled stays out of it.
package edits

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/usertemplate"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A carrier adds edits to a migration.
type carrier struct {
	*migrate.Migration
	paths []string
	// written has the lock's records, by the file that their path leads to.
	written map[string][]lock.Record
	// items and servers have the edits so far, by source file and by name.
	items   map[string]*sourceItem
	servers map[string]*spec.Server
	// hooksAdded counts the entries added after each of the project's hooks, less one if it was removed.
	hooksAdded map[int]int
}

// Plan adds to a migration the edits in some files or folders, which are named from the
// project root. It fails if an edit has no place in the source. Without paths, it only lists the edited files.
func Plan(m *migrate.Migration, paths []string) error {
	if m.Project == nil {
		return nil
	}
	plan, err := m.Project.Plan()
	if err != nil {
		return err
	}
	for _, conflict := range plan.Conflicts {
		if conflict.Edited && paths == nil {
			m.Skip(conflict.Path, "it is generated and was edited; `trellis-gen import "+text.ShellWords(conflict.Path)+"` keeps the edit")
		}
	}
	if paths == nil {
		return nil
	}
	c := &carrier{
		Migration: m, written: map[string][]lock.Record{},
		items: map[string]*sourceItem{}, servers: map[string]*spec.Server{}, hooksAdded: map[int]int{},
	}
	for _, given := range paths {
		c.paths = append(c.paths, given, c.resolved(given))
	}
	for file, records := range plan.Owned() {
		c.written[c.resolved(file)] = append(c.written[c.resolved(file)], records...)
	}
	if err := errors.Join(c.carryTexts(plan.Conflicts), c.carryNewAssets(), c.carrySettings()); err != nil {
		return err
	}
	for name, item := range c.items {
		if edited := item.edited.String(); edited != item.saved.String() {
			m.WriteText(name, edited)
		}
	}
	m.Differences = slices.Compact(m.Differences) // two clients may read one file
	return nil
}

func (c *carrier) count() { c.Imported["edit"]++ }

func (c *carrier) carryTexts(conflicts []generators.Conflict) error {
	outputs := map[string]*generators.File{}
	for _, file := range c.Project.Output.Files {
		outputs[c.resolved(file.Path)] = file
	}
	placed := map[string]bool{}
	for _, at := range c.Project.Output.Placements {
		placed[at.Path] = true
	}
	var failures []error
	for _, conflict := range conflicts {
		if !conflict.Edited || conflict.Entry != "" || !c.inScope(conflict.Path) {
			continue
		}
		var err error
		switch output := outputs[conflict.Path]; {
		case output == nil:
			err = c.carryBlock(conflict)
		case output.Verbatim:
			err = c.carryAsset(conflict, output)
		case placed[output.Path]:
			err = c.carryItem(conflict, output)
		default:
			err = c.carryRuleFile(conflict, output)
		}
		failures = append(failures, cannotImport(conflict.Path, err))
		c.Force(conflict.Path)
		c.count()
	}
	return errors.Join(failures...)
}

func cannotImport(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot import %s: %s", file, migrate.Reason(err))
}

var errOurText = errors.New("the edit is in text that trellis-gen adds itself")

// editable returns an error that says why a source file cannot be edited, or nil.
func editable(source string) error {
	switch {
	case strings.HasPrefix(source, spec.BuiltinDir):
		return errors.New("it is built in; copy it into the project with `trellis-gen eject`, and import again")
	case !strings.HasPrefix(source, trellisdir.Name+"/") || strings.HasPrefix(source, trellisdir.Name+"/packs/"):
		return fmt.Errorf("its source %s belongs to a pack; copy that into %s/, and import again", source, trellisdir.Name)
	case strings.HasSuffix(source, ".md"+usertemplate.Extension):
		return fmt.Errorf("its source %s is a template; make the edit there", source)
	}
	return nil
}

// checkSecrets refuses an edit that brings a credential in, since the source is committed.
func checkSecrets(before, after string) error {
	if found := secret.Find(after); len(found) > len(secret.Find(before)) {
		return fmt.Errorf("it holds a secret (%s)", found[0].Kind)
	}
	return nil
}

func (c *carrier) inScope(file string) bool {
	for ; !slices.Contains(c.paths, file); file = path.Dir(file) {
		if file == path.Dir(file) {
			return false
		}
	}
	return true
}

// resolved returns where the links in a path lead.
func (c *carrier) resolved(file string) string {
	if target, _, err := c.Tree.Resolve(file); err == nil { // reading it reports an error
		return target
	}
	return file
}

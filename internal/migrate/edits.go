package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// importEdits moves the hand edits of the generated files that were named into
// their sources.
func (m *migrator) importEdits() error {
	for _, given := range slices.Clone(m.options.Paths) {
		if !m.exists(given) {
			return exit.Errorf(exit.Usage, "%s: no such file in the project", given)
		}
		m.options.Paths = append(m.options.Paths, m.resolved(given))
	}
	if m.options.Paths == nil || m.project == nil {
		return nil
	}
	for _, conflict := range m.conflicts {
		if !m.edited[conflict.Path] || !m.inScope(conflict.Path) {
			continue
		}
		importEdit := m.importFileEdit
		if conflict.Line > 0 {
			importEdit = m.importBlockEdit
		}
		if err := importEdit(conflict); err != nil {
			return fmt.Errorf("cannot import %s: %s", conflict.Path, reason(err))
		}
		m.Imported["edit"]++
		m.steps.Takeover.Force, m.seen[conflict.Path] = append(m.steps.Takeover.Force, conflict.Path), true
	}
	return m.importNewAssets()
}

// editable returns an error that says why a source file cannot be edited, or nil.
func editable(source string) error {
	switch {
	case strings.HasSuffix(source, ".md.tmpl"):
		return fmt.Errorf("its source %s is a template; make the edit there", source)
	case strings.HasPrefix(source, spec.BuiltinDir):
		return errors.New("it is built in; copy it into the project with `trellis-gen eject`, and import again")
	case !isOwnSource(source):
		return fmt.Errorf("its source %s belongs to a pack; copy that into %s/, and import again", source, trellisdir.Name)
	}
	return nil
}

func (m *migrator) importFileEdit(conflict generators.Conflict) error {
	files := m.project.Output.Files
	output := files[slices.IndexFunc(files, func(f *generators.File) bool { return m.resolved(f.Path) == conflict.Path })]
	placed := func(at generators.Placement) bool { return at.Path == output.Path }
	if !output.Verbatim && !slices.ContainsFunc(m.project.Output.Placements, placed) {
		return fmt.Errorf("no part of it is text of the source; edit %s", output.Source)
	}
	if err := editable(output.Source); err != nil {
		return err
	}
	if kind := secretIn(string(conflict.Before)); kind != "" && secretIn(string(conflict.After)) == "" {
		return fmt.Errorf("it holds a secret (%s)", kind)
	}
	if output.Verbatim {
		return m.importAssetEdit(conflict, output)
	}
	edited, err := m.rebase(conflict, lock.Whole)
	if err != nil {
		return err
	}
	it := m.savedItem(output.Item)
	if it.doc == nil {
		return fmt.Errorf("its source %s cannot be read", output.Source)
	}
	before, err := m.asClientFile(output, string(conflict.After))
	after, unreadable := m.asClientFile(output, edited)
	if err := errors.Join(err, unreadable); err != nil {
		return err
	}
	it.origin, it.copies = output.Source, []*clientFile{after}
	if err := it.applyEdit(m.config, before, after); err != nil {
		return err
	}
	return cmp.Or(it.check(), m.saveEdit(it))
}

func (m *migrator) importAssetEdit(conflict generators.Conflict, output *generators.File) error {
	edited := string(conflict.Before)
	if !m.wrote(conflict.Path, lock.Whole, string(conflict.After)) {
		var err error
		if edited, err = m.rebase(conflict, lock.Whole); err != nil {
			return err
		}
	}
	merged, err := m.withEarlierEdits(output.Source, string(output.Content), edited)
	m.write(output.Source, []byte(merged), output.Executable)
	return err
}

// importNewAssets takes the files that were added to a generated skill.
func (m *migrator) importNewAssets() error {
	for _, output := range m.project.Output.Files {
		isSkill := output.Item != nil && output.Item.Kind == spec.KindSkill && output.Source == output.Item.Source
		if !isSkill || path.Base(output.Path) != skillFile || !m.owns(output.Path, lock.Whole) {
			continue
		}
		folder := path.Dir(output.Path)
		inFolder := func(given string) bool { return strings.HasPrefix(given, folder+"/") }
		if !m.inScope(folder) && !slices.ContainsFunc(m.options.Paths, inFolder) {
			continue
		}
		for _, file := range m.filesIn(folder) {
			source := path.Dir(output.Source) + file[len(folder):]
			if !m.inScope(file) || m.locked[m.resolved(file)] != nil || m.isTaken(source) {
				continue
			}
			asset, err := m.readAsset(file)
			if asset.Path = path.Base(file); err == nil {
				err = editable(output.Source)
			}
			if kind := (&item{doc: &document{}, assets: []spec.Asset{asset}}).secretKind(); kind != "" {
				err = fmt.Errorf("it holds a secret (%s)", kind)
			}
			if err != nil {
				return fmt.Errorf("cannot import %s: %s", file, reason(err))
			}
			m.write(source, asset.Content, asset.Executable)
			m.Imported["edit"]++
			m.seen[file] = true
		}
	}
	return nil
}

// asClientFile parses content as if it were the text of a generated file.
func (m *migrator) asClientFile(output *generators.File, content string) (f *clientFile, err error) {
	f = &clientFile{kind: output.Item.Kind, path: output.Path, place: output.Item.Name}
	if f.kind == spec.KindInstructions {
		f.kind = spec.KindRule
	}
	for _, p := range m.project.Platforms {
		if !slices.Contains(output.Platforms, p.Name) {
			continue
		}
		if f.target = targetAt(p, f.kind, output.Path); f.target != nil {
			f.platform = p
			break
		}
		f.platform = cmp.Or(f.platform, p) // a skill has no target, but is still written for a platform
	}
	if f.target == nil && f.kind != spec.KindSkill { // a rule that instructions point to is its bare text
		source, problems := schemas.DecodeText(f.path, []byte(content))
		f.page = &document{body: source}
		return f, problems.Err()
	}
	f.page, err = parseNative(f.kind, f.target, f.path, []byte(content))
	return f, err
}

// targetAt returns the target by which a platform writes an item of that kind to a file, or nil.
func targetAt(p *platforms.Platform, kind spec.Kind, file string) *platforms.Target {
	targets := []*platforms.Target{targetOf(p, kind)}
	if kind == spec.KindAgent {
		targets = append(targets, &p.Inline)
	}
	for _, target := range targets {
		if target != nil && target.Path != "" && strings.HasPrefix(file, target.Folder()+"/") {
			return target
		}
	}
	return nil
}

// applyEdit changes the source as a client's copy was changed from before to after.
func (it *item) applyEdit(config spec.Config, before, after *clientFile) error {
	old, edited := before.canonical(), after.canonical()
	preface := strings.TrimSuffix(before.page.body, old.body)
	if it.kind == spec.KindAgent && !strings.HasPrefix(after.page.body, preface) {
		return errors.New("the edit is in the <trellis-gen> block, which follows from the source's header")
	}
	it.doc.body = applyTextEdit(it.doc.body, old.body, edited.body)
	var changed []string
	for _, e := range slices.Concat(before.page.entries, after.page.entries) {
		if !reflect.DeepEqual(before.page.get(e.key), after.page.get(e.key)) && !slices.Contains(changed, e.key) {
			changed = append(changed, e.key)
		}
	}
	// A key that an override gave goes back into that override.
	plain := new(*after)
	plain.page = after.page.clone()
	for _, key := range changed {
		if after.target != nil && it.doc.overrides(after.platform.Name, key) {
			if plain.page.remove(key); before.page.has(key) {
				plain.page.set(key, before.page.get(key))
			}
		}
	}
	if err := it.applyHeaderEdit(before, plain); err != nil || after.target == nil {
		return err
	}
	rendered := it.render(config, after)
	if rendered == nil {
		return nil
	}
	for _, key := range changed {
		value := after.page.get(key)
		if value == nil && rendered.has(key) || value != nil && !it.reproduces(after, rendered, entry{key: key, value: value}) {
			it.doc.override(after.platform.Name, key, value)
		}
	}
	return nil
}

// applyHeaderEdit changes only the source's keys that differ between the two
// versions. The client's file may never have had the others.
func (it *item) applyHeaderEdit(before, after *clientFile) error {
	old, edited := before.canonical(), after.canonical()
	if it.kind == spec.KindAgent && !after.isCanonical() {
		setLimit(it.doc, applyLimitEdit(limitOf(it.doc), before.limit(), after.limit()))
	}
	added := slices.DeleteFunc(slices.Clone(edited.entries), func(e entry) bool { return old.has(e.key) })
	for _, e := range slices.Concat(old.entries, added) {
		key, was, is := e.key, old.get(e.key), edited.get(e.key)
		switch {
		case reflect.DeepEqual(was, is) && old.has(key) == edited.has(key):
		case (key == "tools" || key == "disallowedTools") && !after.isCanonical():
		case key == "name":
			return errors.New("the edit renames it; rename the source instead")
		case key == "model" && !after.isCanonical() && it.doc.get(key) != was: // the source's model is for other clients
		case key == "description" && it.doc.has(key) && !sameText(old.text(key), it.doc.text(key)):
			// The client got a shortened or reflowed description, so the edit cannot replace the source's.
			if after.target == nil {
				return fmt.Errorf("its description is a shortened one; edit that in %s", it.file)
			}
		case !edited.has(key):
			it.doc.remove(key)
		default:
			if key == "paths" && it.kind == spec.KindRule {
				it.doc.remove("globs")
				it.doc.remove("applyTo")
			}
			it.doc.set(key, is)
		}
	}
	if it.kind == spec.KindRule && scopeKeys(old) != scopeKeys(edited) && !edited.has("alwaysApply") {
		if it.doc.remove("alwaysApply"); !edited.has("paths") {
			it.doc.remove("globs")
			it.doc.remove("applyTo")
		}
	}
	return nil
}

func scopeKeys(d *document) string { return fmt.Sprint(d.get("paths"), d.get("alwaysApply")) }

// applyLimitEdit returns limit with the tools that the edit allowed or denied changed likewise.
func applyLimitEdit(limit, before, after spec.ToolLimit) spec.ToolLimit {
	if before.Listed != after.Listed {
		limit.Listed, limit.Allow = after.Listed, slices.Clone(after.Allow)
	}
	for _, tool := range slices.Concat(before.Allow, before.Deny, after.Allow, after.Deny) {
		was, is := before.Allows(tool.Name), after.Allows(tool.Name)
		if was == is || limit.Allows(tool.Name) == is {
			continue
		}
		named := func(other spec.Tool) bool { return other.Name == tool.Name }
		if is {
			if limit.Deny = slices.DeleteFunc(limit.Deny, named); !limit.Allows(tool.Name) {
				limit.Allow = append(limit.Allow, tool)
			}
		} else if limit.Allow = slices.DeleteFunc(limit.Allow, named); limit.Allows(tool.Name) {
			limit.Deny = append(limit.Deny, tool)
		}
	}
	return limit
}

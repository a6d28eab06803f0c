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

// foldEdits moves the hand edits of the generated files that were named into
// their sources.
func (m *migrator) foldEdits() error {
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
		fold := m.foldFile
		if conflict.Line > 0 {
			fold = m.foldBlock
		}
		if err := fold(conflict); err != nil {
			return fmt.Errorf("cannot import %s: %s", conflict.Path, reason(err))
		}
		m.Imported["edit"]++
		m.steps.Takeover.Force, m.seen[conflict.Path] = append(m.steps.Takeover.Force, conflict.Path), true
	}
	return m.foldNewAssets()
}

// editable says why a source cannot take an edit.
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

func (m *migrator) foldFile(conflict generators.Conflict) error {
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
		return m.foldAsset(conflict, output)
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
	if err := it.fold(m.config, before, after); err != nil {
		return err
	}
	return cmp.Or(it.check(), m.saveEdit(it))
}

func (m *migrator) foldAsset(conflict generators.Conflict, output *generators.File) error {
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

// foldNewAssets takes the files that were added to a generated skill.
func (m *migrator) foldNewAssets() error {
	for _, output := range m.project.Output.Files {
		if output.Item == nil || output.Item.Kind != spec.KindSkill || output.Source != output.Item.Source || path.Base(output.Path) != skillFile || !m.owns(output.Path, lock.Whole) {
			continue
		}
		folder := path.Dir(output.Path)
		if !m.inScope(folder) && !slices.ContainsFunc(m.options.Paths, func(given string) bool { return strings.HasPrefix(given, folder+"/") }) {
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

// asClientFile reads a version of a generated file.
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

// fold applies the difference between two versions of a client's copy.
func (it *item) fold(config spec.Config, before, after *clientFile) error {
	old, edited := before.canonical(), after.canonical()
	if preface := strings.TrimSuffix(before.page.body, old.body); it.kind == spec.KindAgent && !strings.HasPrefix(after.page.body, preface) {
		return errors.New("the edit is in the <trellis-gen> block, which follows from the source's header")
	}
	it.doc.body = foldText(it.doc.body, old.body, edited.body)
	var changed []string
	for _, e := range slices.Concat(before.page.entries, after.page.entries) {
		if !reflect.DeepEqual(before.page.get(e.key), after.page.get(e.key)) && !slices.Contains(changed, e.key) {
			changed = append(changed, e.key)
		}
	}
	// A key that an override gave goes back into that override.
	plain := &clientFile{platform: after.platform, kind: after.kind, target: after.target, place: after.place, page: after.page.clone()}
	for _, key := range changed {
		if after.target != nil && it.doc.overrides(after.platform.Name, key) {
			if plain.page.remove(key); before.page.has(key) {
				plain.page.set(key, before.page.get(key))
			}
		}
	}
	if err := it.foldHeader(before, plain); err != nil || after.target == nil {
		return err
	}
	rendered := it.render(config, after)
	for _, key := range changed {
		value := after.page.get(key)
		if rendered != nil && (value == nil && rendered.has(key) || value != nil && !it.reproduces(after, rendered, entry{key: key, value: value})) {
			it.doc.override(after.platform.Name, key, value)
		}
	}
	return nil
}

// foldHeader changes the canonical keys that differ between two versions, and
// no others: the client may never have seen them.
func (it *item) foldHeader(before, after *clientFile) error {
	old, edited := before.canonical(), after.canonical()
	if it.kind == spec.KindAgent && !after.isCanonical() {
		setLimit(it.doc, foldLimit(limitOf(it.doc), before.limit(), after.limit()))
	}
	added := slices.DeleteFunc(slices.Clone(edited.entries), func(e entry) bool { return old.has(e.key) })
	for _, e := range slices.Concat(old.entries, added) {
		key, was, is := e.key, old.get(e.key), edited.get(e.key)
		switch {
		case reflect.DeepEqual(was, is) && old.has(key) == edited.has(key):
		case (key == "tools" || key == "disallowedTools") && !after.isCanonical():
		case key == "name":
			return errors.New("the edit renames it; rename the source instead")
		case key == "model" && !after.isCanonical() && it.doc.get(key) != was: // the source's is for other clients
		case key == "description" && it.doc.has(key) && !sameText(old.text(key), it.doc.text(key)):
			// The client's was cut or joined, so the edit cannot replace the whole.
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

// foldLimit grants and withholds the tools that an edit does.
func foldLimit(limit, before, after spec.ToolLimit) spec.ToolLimit {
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

package migrate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

type identity struct {
	kind spec.Kind
	name string
}

// A family is all the versions of one item, such as the "reviewer" agents of three
// clients. Copies that agree become one member. The first member goes to every
// platform that has no member of its own; the others are called variants.
type family struct {
	identity
	members []*item
	// waiting are the copies that have yet to join a member or become one.
	waiting []*item
	// without lists the platforms that must not get the item, since another one has its name there.
	without []string
	report  Report
}

// family returns the family of that identity, starting it with the project's own items.
func (m *migrator) family(id identity) *family {
	if m.families[id] == nil {
		f := &family{identity: id}
		for _, model := range m.existing[id] {
			f.members = append(f.members, m.savedItem(model))
		}
		m.families[id], m.order = f, append(m.order, f)
	}
	return m.families[id]
}

// savedItem opens an item of the project's. A template has no document, since
// its text cannot be edited blindly.
func (m *migrator) savedItem(model *spec.Item) *item {
	it := &item{kind: model.Kind, file: model.Source, origin: model.Source}
	data, err := fsx.ReadFile(m.tree, model.Source, trellisdir.MaxTextBytes)
	if err == nil && !strings.HasSuffix(model.Source, ".tmpl") {
		if it.doc, err = parseMarkdown(model.Kind, model.Source, data); err == nil && it.load() == nil {
			it.saved, it.assets = it.doc.String(), m.assets[model]
			return it
		}
	}
	it.doc = nil
	return it
}

// addCopies brings clients' files into the source, in the order of m.clients.
func (m *migrator) addCopies(files []*clientFile) {
	type result struct {
		item *item
		err  error
	}
	for _, read := range parallel.Map(files, func(f *clientFile) result {
		it := &item{
			kind: f.kind, file: sourceFile(f.kind, f.place), doc: f.canonical(), assets: f.assets,
			origin: f.path, copies: []*clientFile{f},
		}
		if f.kind == spec.KindAgent && !f.isCanonical() {
			it.file = sourceFile(f.kind, cmp.Or(it.doc.text("name"), spec.Slug(f.kind, path.Base(f.place))))
		}
		m.restoreFromPolicy(it)
		return result{it, it.check()}
	}) {
		if read.err != nil {
			m.skipFor(read.item.origin, read.err)
		} else if !m.repeatsInstructions(read.item) {
			f := m.family(identity{read.item.kind, read.item.name()})
			f.waiting = append(f.waiting, read.item)
		}
	}
	parallel.Map(m.order, func(f *family) bool { m.mergeCopies(f); return true })
	m.separateCommandsFromSkills()
	for _, f := range m.order {
		m.save(f)
	}
}

// check says why an item cannot go into the source.
func (it *item) check() error {
	if kind := it.secretKind(); kind != "" {
		return fmt.Errorf("it holds a secret (%s)", kind)
	}
	return it.load()
}

// mergeCopies merges the waiting copies that agree, and makes variants of the rest.
// It changes nothing but the family.
func (m *migrator) mergeCopies(f *family) {
	// Of two files that one client knows by one name, the one at the path that we generate wins.
	rank := func(it *item) int {
		file := it.copies[0]
		rank := 2 * slices.Index(m.clients, file.platform)
		if file.target != nil && file.target.PathFor(f.name) != file.path {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(f.waiting, func(a, b *item) int { return rank(a) - rank(b) })
	for _, it := range f.waiting {
		file := it.copies[0]
		if slices.ContainsFunc(f.members, func(member *item) bool { return member.doc == nil }) {
			f.report.skip(it.origin, "the source has a template of that name; move the text there by hand")
			continue
		}
		agreeing := slices.IndexFunc(f.members, func(member *item) bool { return member.agrees(m.config, it) })
		rival := slices.IndexFunc(f.members, func(member *item) bool {
			return slices.ContainsFunc(member.copies, func(other *clientFile) bool { return other.platform == file.platform })
		})
		switch {
		case rival >= 0 && (rival != agreeing || file.target != nil) && len(m.readers(file)) == 1:
			f.report.skip(it.origin, f.members[rival].origin+" has the same name")
		case agreeing >= 0:
			m.join(f, f.members[agreeing], it)
		default:
			if !file.isCanonical() {
				it.keepNative(m.config, file)
			}
			f.members = append(f.members, it)
		}
	}
	f.waiting = nil
}

// join merges one more copy into a member that agrees with it.
func (m *migrator) join(f *family, member, other *item) {
	file := other.copies[0]
	member.copies = append(member.copies, file)
	for _, e := range other.doc.entries {
		if !member.doc.has(e.key) && (e.key == "description" || f.kind == spec.KindSkill) {
			member.doc.entries = append(member.doc.entries, e)
		}
	}
	if file.target == nil {
		return
	}
	if gained := member.keepNative(m.config, file); gained != nil {
		f.report.noteDifference("%s now has %s, as %s asks", file.path, strings.Join(gained, ", "), member.origin)
	}
}

// readers lists the platforms that load a file. A folder of skills may have several.
func (m *migrator) readers(f *clientFile) (names []string) {
	for _, p := range m.all {
		inFolder := func(folder string) bool { return strings.HasPrefix(f.path, folder+"/") }
		if p == f.platform || f.kind == spec.KindSkill && slices.ContainsFunc(p.Skill.Folders, inFolder) {
			names = append(names, p.Name)
		}
	}
	return names
}

// separateCommandsFromSkills keeps a command and a skill of one name apart, since some
// clients get commands as skills.
func (m *migrator) separateCommandsFromSkills() {
	for _, command := range slices.Clone(m.order) {
		id := identity{spec.KindSkill, spec.Slug(spec.KindSkill, command.name)}
		if command.kind != spec.KindCommand || m.families[id] == nil && m.existing[id] == nil {
			continue
		}
		for _, p := range m.all {
			if p.Command.As == spec.KindSkill && len(m.family(id).members) > 0 {
				command.without = append(command.without, p.Name)
			}
		}
	}
	for id := range m.existing {
		skill := m.families[identity{spec.KindSkill, spec.Slug(spec.KindSkill, id.name)}]
		if id.kind == spec.KindCommand && skill != nil && m.families[id] == nil {
			for _, p := range m.all {
				if p.Command.As == spec.KindSkill {
					skill.without = append(skill.without, p.Name)
				}
			}
		}
	}
}

// save divides the platforms among a family's members, and plans their files.
func (m *migrator) save(f *family) {
	m.add(f.report)
	if !slices.ContainsFunc(f.members, func(it *item) bool { return it.copies != nil || it.saved == "" && it.doc != nil }) {
		return
	}
	owners := m.owners(f)
	for i, it := range f.members {
		var own []string
		for _, p := range m.all {
			if owners[p.Name] == it {
				own = append(own, p.Name)
			}
		}
		stated := it.model().Platforms
		if stated == nil && len(own) < len(m.all) || stated != nil && !slices.Equal(sortedSet(stated), own) {
			it.doc.set("platforms", list(own))
		}
		if i > 0 && it.saved == "" {
			it.becomeVariant()
			m.noteVariant(f.members[0], it, own)
		}
		m.saveItem(it)
	}
}

// owners says which member each platform gets: the one made from its own copy, or
// else the first that targets it.
func (m *migrator) owners(f *family) map[string]*item {
	owners := map[string]*item{}
	give := func(name string, it *item) {
		if owners[name] == nil && !slices.Contains(f.without, name) {
			owners[name] = it
		}
	}
	for _, shared := range []bool{false, true} {
		for _, it := range f.members {
			for _, file := range it.copies {
				if readers := m.readers(file); len(readers) > 1 == shared {
					for _, name := range readers {
						give(name, it)
					}
				}
			}
		}
	}
	for i, it := range f.members {
		if it.load() != nil || i > 0 && it.saved == "" && it.model().Platforms == nil {
			continue
		}
		for _, p := range m.all {
			if it.model().Targets(p.Name) {
				give(p.Name, it)
			}
		}
	}
	return owners
}

// becomeVariant gives an item a file named after its platform, such as reviewer.codex.md.
func (it *item) becomeVariant() {
	label, name := "variant", it.name()
	if it.copies != nil {
		label = it.copies[0].platform.Name
	}
	if it.kind == spec.KindSkill {
		it.file = sourceFile(it.kind, label+"/"+name)
		return
	}
	it.file = sourceFile(it.kind, name+"."+label)
	it.doc.set("name", path.Base(name))
}

func (m *migrator) noteVariant(first, variant *item, own []string) {
	diff := udiff.Unified(first.origin, variant.origin, forComparison(first), forComparison(variant))
	m.Differences = append(m.Differences, Difference{
		Summary: fmt.Sprintf("%s differs from %s, so it is kept for %s as %s",
			variant.origin, first.origin, m.enabledOf(own), variant.file),
		Diff: diff,
	})
}

// forComparison is an item's text without what the import itself added.
func forComparison(it *item) string {
	d := it.doc.clone()
	for _, key := range []string{"name", "platforms", "overrides"} {
		d.remove(key)
	}
	return d.String()
}

func (m *migrator) saveItem(it *item) {
	if it.saved == "" {
		it.moveToFreePlace(m.isTaken)
		m.Imported[string(it.kind)]++
		for _, asset := range it.assets {
			m.write(path.Dir(it.file)+"/"+asset.Path, asset.Content, asset.Executable)
		}
	}
	if content := it.doc.String(); content != it.saved || it.saved == "" {
		m.writeText(it.file, content)
	}
	for _, file := range it.copies {
		m.use(file.platform)
		if m.adopt(file.realPaths...); file.claim != nil {
			m.addClaims(file.path, *file.claim)
		}
		if it.overridesBody(file) {
			m.noteDifference("%s has syntax that only its client knows, so %s keeps that text as an override",
				file.path, it.file)
		}
		if file.target == &file.platform.Agent && file.platform.Dispatch(m.config) == spec.Inline {
			m.dispatch[file.platform.Name] = true
		}
	}
}

func (it *item) overridesBody(file *clientFile) bool {
	if file.target == nil {
		return false
	}
	body := fieldFrom(file.target, "body")
	return body != nil && it.doc.overrides(file.platform.Name, body.Key)
}

// moveToFreePlace gives the item another file if its own path is taken.
func (it *item) moveToFreePlace(isTaken func(string) bool) {
	name := it.name()
	for n := 2; isTaken(it.file); n++ {
		it.doc.set("name", path.Base(name))
		if it.file = sourceFile(it.kind, fmt.Sprintf("%s.%d", name, n)); it.kind == spec.KindSkill {
			it.file = sourceFile(it.kind, fmt.Sprintf("%d/%s", n, name))
		}
	}
}

func platformNames(all []*platforms.Platform) []string {
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = p.Name
	}
	return names
}

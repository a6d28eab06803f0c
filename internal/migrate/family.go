package migrate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An identity is the same for all spellings of a name: ns/x, ns-x and NS_X.
type identity struct {
	kind spec.Kind
	name string
}

func identityOf(kind spec.Kind, name string) identity {
	return identity{kind, spec.Slug(spec.KindSkill, name)}
}

// in tells the items of a sub-folder from those of the same name elsewhere.
func (id identity) in(folder string) identity {
	if folder != "" {
		id.name = folder + "/" + id.name
	}
	return id
}

// A family is all the files of one item, such as the "reviewer" agents of three clients.
type family struct {
	identity
	folder string
	// given are the versions that need no copy: the project's own, or rulesync's.
	given  []*version
	copies []*clientCopy
}

// A version is one source file of a family. Copies that agree make one version.
type version struct {
	*candidate
	name, file string
	doc        *document.Document
	assets     []spec.Asset
	copies     []*clientCopy
	// offered lists the platforms that get it if they have no copy of their own. Nil is all.
	offered []string
	// saved is true if the project has the file already.
	saved bool
}

// items are the families of an import.
type items struct {
	families []*family
	byName   map[identity]*family
	// existing has the items of the project's own source.
	existing map[identity][]*spec.Item
	assets   map[*spec.Item][]spec.Asset
	// versions are those of the current draft, by source file.
	versions map[string]*version
	// sharedNames are those that skills have in more than one folder.
	sharedNames map[identity]bool
}

func newItems(source *spec.Project) items {
	all := items{byName: map[identity]*family{}, existing: map[identity][]*spec.Item{}, assets: map[*spec.Item][]spec.Asset{}}
	for _, item := range source.Items() {
		if id := identityOf(item.Kind, item.LocalName()).in(item.Folder); IsOwnSource(item.Source) {
			all.existing[id] = append(all.existing[id], item)
		}
	}
	for _, skill := range source.Skills {
		all.assets[&skill.Item] = skill.Assets
	}
	return all
}

// IsOwnSource is false for a file that comes from a pack, the built-in one included.
func IsOwnSource(file string) bool {
	return strings.HasPrefix(file, trellisdir.Name+"/") && !strings.HasPrefix(file, trellisdir.Packs+"/")
}

func (all *items) family(id identity) *family {
	if all.byName[id] == nil {
		all.byName[id] = &family{identity: id}
		all.families = append(all.families, all.byName[id])
	}
	return all.byName[id]
}

func (all *items) add(c *clientCopy) {
	f := all.family(identityOf(c.Kind, c.Name).in(c.folder))
	f.folder, f.copies = c.folder, append(f.copies, c)
}

func sourceFile(kind spec.Kind, name string) string { return sourceFileIn("", kind, name) }

func sourceFileIn(folder string, kind spec.Kind, name string) string {
	if kind == spec.KindSkill {
		name += "/SKILL"
	}
	return sourceDir(folder) + "/" + kind.Folder() + "/" + name + ".md"
}

func (im *importer) draftItems() {
	im.items.versions = map[string]*version{}
	for _, f := range im.items.families {
		versions, owners := im.divide(f)
		for i, v := range versions {
			im.draftVersion(f, v, im.audience(func(name string) bool { return owners[name] == v }), i > 0)
			if i > 0 && !v.saved && v.copies != nil {
				im.Note("%s differs from %s, so it has a source of its own: %s", v.path, versions[0].path, v.file)
			}
		}
	}
}

// divide makes versions of a family, and says which one each platform gets.
func (im *importer) divide(f *family) ([]*version, map[string]*version) {
	if !slices.ContainsFunc(f.copies, func(c *clientCopy) bool { return !c.left }) && f.given == nil {
		return nil, nil
	}
	versions := im.savedVersions(f)
	for _, given := range f.given {
		if !given.left {
			versions = append(versions, new(*given))
		}
	}
	for _, c := range f.copies {
		i := slices.IndexFunc(versions, func(v *version) bool { return !c.left && v.agrees(c) })
		switch {
		case c.left:
		case i >= 0:
			versions[i].copies = append(versions[i].copies, c)
		case c.isShared():
			versions = append(versions, c.asVersion(nil))
		default:
			versions = append(versions, c.asVersion([]string{}))
		}
	}
	owners := im.owners(f, versions)
	for _, v := range versions {
		gets := func(name string) bool { return owners[name] == v }
		if v.copies != nil && !v.saved && !slices.ContainsFunc(v.copies[0].owners, gets) {
			im.leave(v.candidate, "its client has another "+string(f.kind)+" of that name")
			return im.divide(f)
		}
	}
	return versions, owners
}

func (c *clientCopy) asVersion(offered []string) *version {
	return &version{
		candidate: &c.candidate, name: c.Name, doc: c.source, assets: c.assets, copies: []*clientCopy{c}, offered: offered,
	}
}

// savedVersions opens the project's own items of a family. The text of a template cannot be compared, so its copies are left.
func (im *importer) savedVersions(f *family) (versions []*version) {
	for _, item := range im.items.existing[f.identity] {
		data, err := im.ReadSource(item.Source)
		v := &version{
			candidate: &candidate{path: item.Source}, name: item.Name, file: item.Source,
			assets: im.items.assets[item], offered: item.Platforms, saved: true,
		}
		if err == nil {
			v.doc, err = document.Parse(item.Kind, item.Source, data)
		}
		if err != nil || strings.HasSuffix(item.Source, ".tmpl") {
			for _, c := range f.copies {
				im.leave(&c.candidate, "the source has a template of that name; move the text there by hand")
			}
			return nil
		}
		versions = append(versions, v)
	}
	return versions
}

// agrees reports whether a copy differs from a version in no more than header
// fields that are its client's own.
func (v *version) agrees(c *clientCopy) bool {
	if c.alone || !sameText(v.doc.Body, c.source.Body) {
		return false
	}
	if c.Kind == spec.KindSkill {
		sameAsset := func(a, b spec.Asset) bool { return a.Path == b.Path && fsx.Same(a.Content, b.Content) }
		return slices.EqualFunc(v.assets, c.assets, sameAsset) &&
			(v.saved || v.copies == nil || differences(c.source, v.doc) == nil)
	}
	if v.copies == nil { // the proof shows whether the project's own item gives this file
		return true
	}
	first := v.copies[0]
	// A platform has one set of overrides.
	samePlatform := func(other *clientCopy) bool { return other.Platform == c.Platform }
	if first.alone || first.isShared() != c.isShared() || slices.ContainsFunc(v.copies, samePlatform) {
		return false
	}
	switch c.Kind {
	case spec.KindRule:
		return fmt.Sprint(first.Scope()) == fmt.Sprint(c.Scope())
	case spec.KindAgent:
		ours, theirs := first.Limit(), c.Limit()
		differs := func(tool string) bool { return ours.Allows(tool) != theirs.Allows(tool) }
		return !slices.ContainsFunc([]string{"Read", "Edit", "Bash"}, differs)
	}
	return true
}

// owners says which version each platform gets: the one made from the file that it
// loads now, or else the first that is offered to it.
func (im *importer) owners(f *family, versions []*version) map[string]*version {
	owners := make(map[string]*version, len(im.all))
	give := func(v *version, names ...string) {
		for _, name := range names {
			if owners[name] == nil && !slices.Contains(v.without, name) {
				owners[name] = v
			}
		}
	}
	if f.kind == spec.KindSkill && len(versions) > 1 {
		giveByFolder(im.reader.PlatformsIn(f.folder), versions, give)
	}
	for _, borrowed := range []bool{false, true} {
		for _, v := range versions {
			for _, c := range v.copies {
				if give(v, c.owners...); borrowed {
					give(v, c.readers...)
				}
			}
		}
	}
	for _, v := range versions {
		for _, p := range im.all {
			if (v.offered == nil || slices.Contains(v.offered, p.Name)) && (v.saved || !im.nameIsTaken(f, p)) {
				give(v, p.Name)
			}
		}
	}
	return owners
}

// giveByFolder gives each platform the skill in the folder that it prefers, so
// that a client which is enabled later finds no other version there.
func giveByFolder(all []*platforms.Platform, versions []*version, give func(*version, ...string)) {
	for _, p := range all {
		for _, folder := range p.SkillFolders() {
			inFolder := func(c *clientCopy) bool {
				return slices.ContainsFunc(c.paths, func(file string) bool { return strings.HasPrefix(file, folder+"/") })
			}
			if i := slices.IndexFunc(versions, func(v *version) bool { return slices.ContainsFunc(v.copies, inFolder) }); i >= 0 {
				give(versions[i], p.Name)
			}
		}
	}
}

// nameIsTaken reports whether a platform has something else under a family's name: a
// file that stays the team's or, where commands become skills, one of the other kind.
func (im *importer) nameIsTaken(f *family, p *platforms.Platform) bool {
	if slices.ContainsFunc(f.copies, func(c *clientCopy) bool { return c.left && slices.Contains(c.owners, p.Name) }) {
		return true
	}
	if p.Command.As != spec.KindSkill {
		return false
	}
	skill := identity{spec.KindSkill, f.name}
	return f.kind == spec.KindCommand && (im.items.byName[skill] != nil || im.items.existing[skill] != nil) ||
		f.kind == spec.KindSkill && im.items.existing[identity{spec.KindCommand, f.name}] != nil
}

// draftVersion writes a version for its audience, and takes over its copies.
func (im *importer) draftVersion(f *family, v *version, audience []string, isVariant bool) {
	d := v.doc.Clone()
	if !v.saved {
		im.placeInSource(f, v, d, isVariant)
	}
	if audience != nil && (!v.saved || !slices.Equal(sortedSet(v.offered), audience)) {
		d.Set("platforms", document.List(audience))
	} else if audience == nil {
		d.Remove("platforms")
	}
	places := document.Words(d.Get("places"))
	for _, c := range v.copies {
		if c.kept = c.kept || isVariant; c.kept {
			places = text.AppendNew(places, c.paths...)
			d.Set("places", document.List(places))
		}
		im.takeover.Adopt = append(im.takeover.Adopt, c.files...)
	}
	for _, c := range v.copies {
		for _, field := range c.overrides {
			d.Override(c.Platform.Name, field.Key, field.Value)
		}
	}
	im.items.versions[v.file] = v
	if v.saved {
		if d.String() != v.doc.String() {
			im.WriteText(v.file, d.String())
		}
		return
	}
	im.drafted[strings.ToLower(v.file)] = v.candidate
	im.Imported[string(f.kind)]++
	im.Write(v.file, []byte(d.String()), false)
	for _, asset := range v.assets {
		im.Copy(path.Dir(v.file)+"/"+asset.Path, asset.Content, asset.Executable)
	}
	for _, c := range v.copies {
		im.keepCopiesPrivate(v, c)
	}
}

// placeInSource chooses a new version's file. A variant's is named after its client, as in reviewer.codex.md.
func (im *importer) placeInSource(f *family, v *version, d *document.Document, isVariant bool) {
	kind, stem, name := f.kind, v.name, path.Base(v.name)
	if kind == spec.KindAgent && !spec.IsPortable(stem) {
		stem, name = spec.Slug(kind, stem), v.name
	}
	label := "variant"
	if v.copies != nil {
		label = cmp.Or(v.copies[0].owners...)
	}
	v.file = sourceFileIn(f.folder, kind, stem)
	for n := 1; n == 1 && isVariant || im.isTaken(v.file); n++ {
		suffix := strings.TrimSuffix(fmt.Sprintf("%s-%d", label, n), "-1")
		if v.file = sourceFileIn(f.folder, kind, stem+"."+suffix); kind == spec.KindSkill {
			v.file = sourceFileIn(f.folder, kind, "for-"+suffix+"/"+stem)
		}
	}
	if kind != spec.KindSkill && v.file != sourceFileIn(f.folder, kind, v.name) && !d.Has("name") {
		d.Set("name", name)
	}
}

// isTaken ignores letter case, as most Macs and Windows machines do.
func (im *importer) isTaken(file string) bool {
	return im.drafted[strings.ToLower(file)] != nil || im.exists(file) || im.exists(file+".tmpl")
}

package view

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An Item is an agent, skill, command or rule as a client has it.
type Item struct {
	File
	Kind spec.Kind
	// Name is the one that clients know it by. A command's and a rule's has its folders.
	Name string
	// Platform and Target describe the file's format. They are nil for a skill, which has one format.
	Platform *platforms.Platform
	Target   *platforms.Target
	Page     *document.Document
	// Beside are the other files of a skill.
	Beside []File
	// Role is what a settings file says of an agent's file, such as its description.
	Role spec.Fields
	// Embedded is true if File is a settings file that defines the item whole.
	Embedded bool

	err error
}

// InSourceFormat reports whether the file is valid source as it is.
func (it *Item) InSourceFormat() bool { return it.Target == nil || it.Target.ImportVerbatim }

// addItems adds what the client finds in its own places, and then in other clients'.
func (r *Reader) addItems(v *View) {
	p := v.Platform
	var found []*Item
	add := func(folder string, items []*Item) {
		_, unreadable := r.List(folder)
		v.Unreadable, found = append(v.Unreadable, unreadable...), append(found, items...)
	}
	for _, folder := range p.SkillFolders() {
		add(folder, slices.DeleteFunc(slices.Clone(r.Skills(folder)), func(skill *Item) bool {
			return p.Skill.OneLevel && path.Dir(path.Dir(skill.Path)) != folder
		}))
	}
	for _, kind := range targetKinds() {
		for _, target := range p.OwnTargets(kind) {
			add(target.Folder(), r.Items(p, kind, target))
		}
		found = append(found, r.embedded(p, kind)...)
		for _, owner := range r.all {
			target := owner.TargetOf(kind)
			readable := target.As == "" && target.Format() == p.TargetOf(kind).Format()
			if target.Path != "" && readable && slices.Contains(p.TargetOf(kind).AlsoReads, target.Folder()) {
				add(target.Folder(), r.Items(owner, kind, target))
			}
		}
	}
	v.sortOut(found)
}

// sortOut decides which of the files that the client finds it loads. Earlier ones win.
func (v *View) sortOut(found []*Item) {
	type identity struct {
		kind spec.Kind
		name string
	}
	p, named := v.Platform, map[identity]*Item{}
	for _, it := range found {
		first, own := named[identity{it.Kind, it.Name}], p.TargetOf(it.Kind)
		switch {
		case it.err != nil:
			v.Unreadable = append(v.Unreadable, Unreadable{it.Path, it.err})
		case first != nil && (own == nil && p.Skill.Dedupes || own != nil && own.Dedupes || first.Real == it.Real),
			first != nil && it.Kind != spec.KindRule && it.Target != nil && first.Platform == it.Platform,
			it.Kind == spec.KindCommand && own.HiddenBySkill && named[identity{spec.KindSkill, it.Name}] != nil:
			v.Hidden = append(v.Hidden, it)
		default:
			named[identity{it.Kind, it.Name}], v.Items = cmp.Or(first, it), append(v.Items, it)
		}
	}
}

// Skills reads the skills in a folder.
func (r *Reader) Skills(folder string) []*Item {
	if _, known := r.folders[folder]; !known {
		r.folders[folder] = r.readAll(r.skillsIn(folder))
	}
	return r.folders[folder]
}

// Items reads the files of one of a platform's targets.
func (r *Reader) Items(p *platforms.Platform, kind spec.Kind, target *platforms.Target) []*Item {
	if _, known := r.folders[target.Path]; !known {
		r.folders[target.Path] = r.readAll(r.targetItems(p, kind, target))
		if kind == spec.KindAgent && p.Import.Roles != nil {
			r.applyRoles(r.folders[target.Path], p.Import.Roles)
		}
	}
	return r.folders[target.Path]
}

// Err says why the item's file could not be read. A View has no such item.
func (it *Item) Err() error { return it.err }

func (r *Reader) readAll(items []*Item) []*Item {
	return parallel.Map(items, func(it *Item) *Item {
		if earlier := r.earlier[it.Path]; earlier != nil {
			it.Name, it.Page, it.err = earlier.Name, earlier.Page, earlier.err
			return it
		}
		var data []byte
		if data, _, it.err = r.files.Read(it.Real, trellisdir.MaxTextBytes); it.err == nil {
			it.Page, it.err = document.ParseNative(it.Kind, it.Target, it.Path, data)
		}
		switch {
		case it.err != nil || it.Kind != spec.KindAgent:
		case len(it.Page.Entries) == 0 && it.Target.Takes("name") && it.InSourceFormat():
			it.err = errors.New("an agent needs a header")
		default:
			it.Name = cmp.Or(strings.TrimSpace(it.Page.Text("name")), it.Name)
		}
		return it
	})
}

// applyRoles gives agents the names and descriptions that a settings file has for their files.
func (r *Reader) applyRoles(agents []*Item, roles *platforms.Roles) {
	table, _ := r.Settings(roles.File).Get(roles.Path...).(spec.Fields)
	for _, member := range table {
		role, _ := member.Value.(spec.Fields)
		file, _ := role.Get(roles.FileKey).(string)
		for _, agent := range agents {
			if agent.err == nil && agent.Role == nil && agent.Path == path.Join(path.Dir(roles.File), file) {
				agent.Name, agent.Role = cmp.Or(agent.Page.Text("name"), member.Key), role
			}
		}
	}
}

// embedded reads the agents or commands that a settings file defines.
func (r *Reader) embedded(p *platforms.Platform, kind spec.Kind) (items []*Item) {
	place, has := p.Import.Embedded[string(kind)]
	if !has {
		return nil
	}
	for _, file := range p.MCP.Files {
		table, _ := r.Settings(file).Get(place.At).(spec.Fields)
		for _, member := range table {
			page := &document.Document{}
			keys, _ := member.Value.(spec.Fields)
			for _, key := range keys {
				page.Set(key.Key, document.Value(key.Value))
			}
			page.Body = page.Text(place.Body)
			items = append(items, &Item{
				File: File{file, file}, Kind: kind, Name: member.Key, Platform: p, Target: p.TargetOf(kind), Page: page, Embedded: true,
			})
		}
	}
	return items
}

package view

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A listing is all that lies below a folder, in order, through links.
type listing struct {
	files      []File
	unreadable []Unreadable
}

// List returns the files below a folder in order, through links.
func (r *Reader) List(folder string) ([]File, []Unreadable) {
	found, known := r.listings[folder]
	if !known {
		switch target, info, err := r.files.Resolve(folder); {
		case err != nil && !errors.Is(err, fsx.ErrNotFolder):
			found.unreadable = []Unreadable{{folder, err}}
		case info != nil && info.IsDir():
			found = r.walk(File{folder, target}, nil)
		}
		r.listings[folder] = found
	}
	return found.files, found.unreadable
}

func (r *Reader) walk(folder File, above []string) (found listing) {
	entries, err := r.files.ReadDir(folder.Real)
	if slices.Contains(above, folder.Real) || len(above) > trellisdir.MaxFolderDepth {
		entries, err = nil, errors.New("its folders nest too deeply, or its links go round in a circle")
	}
	if err != nil {
		found.unreadable = append(found.unreadable, Unreadable{folder.Path, err})
	}
	within := append(slices.Clip(above), folder.Real)
	visit := func(entry fs.DirEntry) listing { return r.visit(folder, entry, within) }
	add := func(part listing) {
		found.files, found.unreadable = append(found.files, part.files...), append(found.unreadable, part.unreadable...)
	}
	if above == nil { // there may be hundreds of skills, each a folder
		for _, part := range parallel.Map(entries, visit) {
			add(part)
		}
		return found
	}
	for _, entry := range entries {
		add(visit(entry))
	}
	return found
}

// visit lists one entry of a folder.
func (r *Reader) visit(folder File, entry fs.DirEntry, above []string) listing {
	if trellisdir.IsLitter(entry.Name()) || entry.Name() == "node_modules" {
		return listing{}
	}
	file, isDir := File{folder.Path + "/" + entry.Name(), path.Join(folder.Real, entry.Name())}, entry.IsDir()
	if entry.Type()&fs.ModeSymlink != 0 {
		target, info, err := r.files.Resolve(file.Real)
		if err == nil && info == nil {
			err = errors.New("it is a link to " + target + ", which is not there")
		}
		if err != nil {
			return listing{unreadable: []Unreadable{{file.Path, err}}}
		}
		file.Real, isDir = target, info.IsDir()
	}
	if isDir {
		return r.walk(file, above)
	}
	return listing{files: []File{file}}
}

// targetItems lists the files of a target as items that are yet to be read.
func (r *Reader) targetItems(p *platforms.Platform, kind spec.Kind, target *platforms.Target) (items []*Item) {
	files, _ := r.List(target.Folder())
	own, inner := p.OwnTargets(kind), foldersInside(p, kind, target.Folder())
	for _, file := range files {
		name, fits := target.NameIn(file.Path)
		fits = fits && !slices.ContainsFunc(inner, func(folder string) bool { return strings.HasPrefix(file.Path, folder+"/") })
		if !fits || fitsEarlier(own, target, file.Path) || isHidden(name) || spec.IsDocumentation(path.Base(name)) {
			continue
		}
		if kind == spec.KindAgent || p.TargetOf(kind).As != "" { // there a sub-folder is no namespace
			name = path.Base(name)
		}
		items = append(items, &Item{File: file, Kind: kind, Name: name, Platform: p, Target: target})
	}
	return items
}

// foldersInside lists the client's folders for other kinds of item that lie in the folder of one kind.
func foldersInside(p *platforms.Platform, kind spec.Kind, folder string) []string {
	folders := p.SkillFolders()
	for _, other := range targetKinds() {
		for _, target := range p.OwnTargets(other) {
			if other != kind {
				folders = append(folders, target.Folder())
			}
		}
	}
	return slices.DeleteFunc(folders, func(inner string) bool { return !strings.HasPrefix(inner, folder+"/") })
}

// fitsEarlier reports whether a file belongs to a target that comes before this one, as x.agent.md does before {name}.md.
func fitsEarlier(targets []*platforms.Target, this *platforms.Target, file string) bool {
	i := slices.IndexFunc(targets, func(target *platforms.Target) bool { _, fits := target.NameIn(file); return fits })
	return i >= 0 && targets[i].Path != this.Path
}

// skillsIn lists the skills in a folder as items that are yet to be read. A skill inside another is part of that.
func (r *Reader) skillsIn(folder string) (skills []*Item) {
	files, _ := r.List(folder)
	byFolder := map[string]*Item{}
	for _, file := range files {
		dir := path.Dir(file.Path)
		if strings.EqualFold(path.Base(file.Path), "SKILL.md") && dir != folder && byFolder[dir] == nil {
			byFolder[dir] = &Item{File: file, Kind: spec.KindSkill, Name: path.Base(dir)}
		}
	}
	for _, file := range files {
		var outermost *Item
		for dir := path.Dir(file.Path); dir != folder; dir = path.Dir(dir) {
			if byFolder[dir] != nil {
				outermost = byFolder[dir]
			}
		}
		switch {
		case outermost == nil || isHidden(path.Dir(outermost.Path)[len(folder)+1:]):
		case outermost.File == file:
			skills = append(skills, outermost)
		default:
			outermost.Beside = append(outermost.Beside, file)
		}
	}
	return skills
}

func isHidden(name string) bool { return strings.Contains("/"+name, "/.") }

// Files lists the agents, commands, rules and skills in a client's own places, without reading them.
func Files(tree *fsx.Tree, p *platforms.Platform) (files []string) {
	r := NewReader(tree, nil)
	var items []*Item
	for _, kind := range targetKinds() {
		for _, target := range p.OwnTargets(kind) {
			items = append(items, r.targetItems(p, kind, target)...)
		}
	}
	for _, folder := range p.SkillFolders() {
		items = append(items, r.skillsIn(folder)...)
	}
	for _, it := range items {
		files = append(files, it.Path)
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}

func targetKinds() []spec.Kind { return []spec.Kind{spec.KindAgent, spec.KindCommand, spec.KindRule} }

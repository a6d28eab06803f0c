// Package view works out what one client loads from a repository: which
// instructions, items, servers, rules and hooks, under which names and with which
// limits. It reads only the client's own files, so it describes a repository
// with no source just as it does the files that a source would generate.
package view

import (
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A View is what one client loads when it starts at the repository's root, or from one sub-folder.
type View struct {
	// Platform is the client as the repository's settings make it.
	Platform *platforms.Platform
	// Instructions are the files of always-on text, with those that they import.
	Instructions []Text
	// FallsBack is true while no file of the client's own hides its fallback, which
	// it then reads at the root and in sub-folders.
	FallsBack bool
	// Items are its agents, skills, commands and rules. Hidden are the files that
	// it would load too, if another did not have their name.
	Items, Hidden []*Item
	// HidesDescriptions is true while it does not show the model what its skills are for.
	HidesDescriptions bool
	// Found has its MCP servers and permission rules.
	settings.Found
	// Dormant are files of rules that it would load if a setting named their folder.
	Dormant []string
	Hooks   []Hook
	// Unreadable are the files in its places that could not be read.
	Unreadable []Unreadable
}

// A File has the path under which a client finds it, and the one to which links lead from there.
type File struct{ Path, Real string }

// Unreadable is a file or folder with the reason why it was not read.
type Unreadable struct {
	Path string
	Err  error
}

// AlwaysOn counts the bytes of instructions, rules and skills' descriptions that the client sends with every request.
func (v *View) AlwaysOn() (bytes int) {
	for _, text := range v.Instructions {
		bytes += len(text.Content)
	}
	for _, it := range v.Items {
		if it.IsAlwaysOn() {
			bytes += len(it.Page.Body)
		}
	}
	for _, description := range v.SkillDescriptions() {
		bytes += len(description)
	}
	return bytes
}

// SkillDescriptions returns those that the model is shown.
func (v *View) SkillDescriptions() (shown []string) {
	for _, it := range v.Items {
		if it.Kind == spec.KindSkill && !v.HidesDescriptions && it.Page.Get("disable-model-invocation") != true {
			shown = append(shown, it.Page.Text("description"))
		}
	}
	return shown
}

// Item returns the item that the client knows under a name, or nil.
func (v *View) Item(kind spec.Kind, name string) *Item {
	for _, it := range v.Items {
		if it.Kind == kind && it.Name == name {
			return it
		}
	}
	return nil
}

// A Reader gives the views of one repository. Clients that read the same file get
// the same Item. It is not safe for concurrent use.
type Reader struct {
	files *fsx.Overlay
	// all are the platforms, whose formats are needed to read each other's folders.
	all      []*platforms.Platform
	listings map[string]listing
	folders  map[string][]*Item
	// earlier has, by path, items that an earlier reader has read.
	earlier map[string]*Item
	// inFolders has all as they are in each sub-folder.
	inFolders map[string][]*platforms.Platform
}

// NewReader reads the repository as it is. All lists every platform that it knows.
func NewReader(tree *fsx.Tree, all []*platforms.Platform) *Reader {
	return &Reader{
		files: tree.With(nil), all: all, listings: map[string]listing{}, folders: map[string][]*Item{},
		inFolders: map[string][]*platforms.Platform{},
	}
}

// After reads the repository as it would be with some files changed, as in fsx.Tree.With.
func (r *Reader) After(changes map[string]*fsx.Planned) *Reader {
	after := NewReader(r.files.Tree, r.all)
	after.files, after.earlier, after.inFolders = r.files.With(changes), map[string]*Item{}, r.inFolders
	for _, items := range r.folders {
		for _, it := range items {
			if !after.files.Changes(it.Real) {
				after.earlier[it.Path] = it
			}
		}
	}
	return after
}

// Of returns a client's view.
func (r *Reader) Of(p *platforms.Platform) *View {
	v := &View{Platform: Configured(p, r.read), HidesDescriptions: p.Skill.NamesOnly}
	if needed := p.Skill.Needs; needed != nil {
		v.HidesDescriptions = text.JSON(r.Settings(needed.File).Get(needed.Path...)) != text.JSON(needed.Value)
	}
	r.addItems(v)
	r.addInstructions(v)
	r.addSettings(v)
	return v
}

// read returns a file's bytes, or nil if it is absent or cannot be read.
func (r *Reader) read(file string) []byte {
	data, _ := fsx.ReadFile(r.files, file, merge.MaxBytes)
	return data
}

// Settings returns what a JSON or TOML file holds, or nil if it cannot be read.
func (r *Reader) Settings(file string) spec.Fields {
	values, _ := merge.Decode(file, merge.FormatOf(file), r.read(file))
	return values
}

package render

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// deliver has our hook send a copy in the folder on the calls that do not make a client load it.
func (f *folder) deliver(root *ruleWriter, rule *spec.Rule, s *place.Location, file string) {
	to := s.Serves & f.native[&rule.Item]
	scoped := output.ScopedText{Item: &rule.Item, File: file, Globs: rule.Paths, Own: platforms.AsRule}
	if rule.Local.Activation == spec.Always {
		scoped.Folder = f.path
	}
	if s.Target != nil {
		if s.Owner.Folders.PathsFromRoot && rule.Local.Activation == spec.OnPaths {
			scoped.Globs = rule.Local.Paths
		}
		if rule.Activation == spec.OnPaths {
			root.r.Deliver(scoped, to)
		}
		return
	}
	// The hook sends an instruction file whole, with all the items in it.
	fresh, atStart := to&^f.delivered[file], f.loading(platforms.LoadsAtStart)
	f.delivered[file] |= to
	scoped.Own = platforms.AsNested
	root.r.Deliver(scoped, fresh&^atStart)
	scoped.Own = platforms.NotLoaded
	sent := root.r.Deliver(scoped, fresh&atStart)
	for p := range f.Each(fresh & atStart) {
		if sent&f.Only(p) != 0 {
			f.Note(loss.Changed, &rule.Item, p, "the client loads %s only when it starts there, so our hook sends it", file)
		} else {
			f.Advise(loss.Lost, &rule.Item, p, "start the client in that folder",
				"the client loads %s only when it starts there, so its instructions point to it", file)
		}
	}
	if fresh&atStart != 0 {
		root.pointBelow(strings.TrimPrefix(file, f.path+"/"), fresh&atStart)
	}
}

// pointBelow tells clients that never look into sub-folders to do so, for when hooks are off. It
// is one line for all folders, since every client that shares the root's file is sent it.
func (w *ruleWriter) pointBelow(name string, readers place.Set) {
	line := "- `" + path.Join("FOLDER", name) + "`, in any sub-folder that has one: the files in and below that folder\n"
	for _, s := range w.pointers.Choose(readers).Locations {
		if !slices.Contains(w.pointed[s.Path], line) {
			w.pointed[s.Path] = append(w.pointed[s.Path], line)
		}
		w.noteSharedUse(s, readers)
	}
}

package view

import "github.com/trellis-gen/trellis-gen/platforms"

// In returns what a client loads from a sub-folder, by a start there or by working there:
// instructions, rules and skills. Root is its view of the repository's root.
func (r *Reader) In(folder string, root *View) *View {
	in := *r
	in.all = r.PlatformsIn(folder)
	v := &View{Platform: root.Platform.In(folder)}
	if root.Platform.Folders.HidesBelow && !root.FallsBack {
		v.Platform.Instructions.Fallback = ""
	}
	in.addItems(v)
	in.addInstructions(v)
	return v
}

// PlatformsIn returns every platform as it is in a sub-folder, or at the root for "".
func (r *Reader) PlatformsIn(folder string) []*platforms.Platform {
	if folder == "" {
		return r.all
	}
	if r.inFolders[folder] == nil {
		for _, p := range r.all {
			r.inFolders[folder] = append(r.inFolders[folder], p.In(folder))
		}
	}
	return r.inFolders[folder]
}

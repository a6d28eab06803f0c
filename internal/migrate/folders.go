package migrate

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A folder is the root, or a sub-folder that has files for clients, with what the clients load from it.
type folder struct {
	path    string // "" for the root
	clients []*view.View
}

// sourceDir is where the source has a folder's items.
func sourceDir(folder string) string {
	if folder == "" {
		return trellisdir.Name
	}
	return trellisdir.Folders + "/" + folder
}

// subFolders is what a walk of the project found.
type subFolders struct {
	// paths are the folders to import from.
	paths []string
	// texts are the instruction files in all folders, personal ones included.
	texts []string
	// passedOver has the reason for each folder whose files, and those below it, are not the project's.
	passedOver map[string]string
}

// findFolders walks the project. If the user named paths, it goes only to those, unless whole is set.
func (im *importer) findFolders(whole bool) *subFolders {
	found := &subFolders{passedOver: map[string]string{}}
	if im.atHome {
		return found
	}
	signs, stems := folderSigns(im.all)
	var walk func(dir string, importing bool)
	walk = func(dir string, importing bool) {
		entries, _ := fs.ReadDir(im.Tree, dir) // a folder that cannot be listed has nothing to name
		if why := im.foreignReason(dir, entries); importing && why != "" {
			found.passedOver[dir], importing = why, false
		}
		if importing && dir != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return signs[e.Name()] }) {
			found.paths = append(found.paths, dir)
		}
		for _, entry := range entries {
			name := entry.Name()
			stem, variant, _ := strings.Cut(strings.TrimSuffix(name, ".md"), ".")
			if entry.IsDir() && im.enters(path.Join(dir, name), whole) {
				walk(path.Join(dir, name), importing)
			} else if stems[stem] && strings.HasSuffix(name, ".md") && (variant == "" || variant == "local" || variant == "override") {
				found.texts = append(found.texts, path.Join(dir, name))
			}
		}
	}
	walk(".", im.rulesync == nil) // rulesync's source says what its sub-folders get
	return found
}

// folderSigns returns the names in a folder under which some client finds something, and the stems of instruction files.
func folderSigns(all []*platforms.Platform) (signs, stems map[string]bool) {
	signs, stems = map[string]bool{}, map[string]bool{}
	for _, p := range all {
		in := p.In(".")
		places := slices.Concat(in.InstructionFiles(), in.SkillFolders(), []string{in.Instructions.Fallback})
		for _, target := range in.OwnTargets(spec.KindRule) {
			places = append(places, target.Path)
		}
		for _, place := range places {
			top, _, _ := strings.Cut(place, "/")
			signs[top] = true
		}
		for _, file := range []string{p.Instructions.File, p.Instructions.Fallback} {
			stems[strings.TrimSuffix(file, ".md")] = file != ""
		}
	}
	return signs, stems
}

// isNamed reports whether the user named a folder, or something in it.
func (im *importer) isNamed(dir string) bool {
	return slices.ContainsFunc(im.paths, func(given string) bool { return strings.HasPrefix(given+"/", dir+"/") })
}

func (im *importer) enters(dir string, whole bool) bool {
	name := path.Base(dir)
	switch {
	case name[0] == '.' || strings.Count(dir, "/") > trellisdir.MaxFolderDepth-sourceDepth:
		return false
	case im.isNamed(dir):
		return true
	}
	return (whole || im.includes(dir)) && name != "node_modules" && name != "vendor" && !im.ignored()[dir]
}

// sourceDepth leaves room for folders/ above a folder's source, and for a skill's folders below it.
const sourceDepth = 8

// foreignReason says why the clients' files in a folder are not for work on this project, or is "".
func (im *importer) foreignReason(dir string, entries []fs.DirEntry) string {
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	const anyway = "; name it to import it anyway"
	switch {
	case dir == ".":
	case holds(".git"):
		return "it belongs to a submodule or another repository"
	case holds(trellisdir.Name) && fsx.ExistsIn(im.Tree, dir+"/"+trellisdir.Config), holds(rulesyncDir):
		return "it belongs to a project with a source of its own"
	case im.isNamed(dir):
	case holds("SKILL.md"):
		return "it is part of a skill" + anyway
	case isBorrowed(path.Base(dir)):
		return "its folder looks vendored, or like a fixture, template or example" + anyway
	}
	return ""
}

// isBorrowed recognises the folders of other people's code, and of files that are tested or shipped as they are.
func isBorrowed(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	whole := strings.Fields("vendors vendored thirdparty rdparty extern external externals deps pods testdata golden goldens")
	parts := strings.Fields("fixture fixtures snapshots template templates boilerplate example examples sample samples")
	return slices.Contains(whole, strings.Join(words, "")) ||
		slices.ContainsFunc(words, func(word string) bool { return slices.Contains(parts, word) })
}

// reasonFor says why the walk passed over a file, or is "".
func (s *subFolders) reasonFor(file string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if why := s.passedOver[dir]; why != "" {
			return why
		}
	}
	return ""
}

// viewsOf returns a client's views of the sub-folders.
func (im *importer) viewsOf(reader *view.Reader, root *view.View) (views []*view.View) {
	for _, dir := range im.below.paths {
		views = append(views, reader.In(dir, root))
	}
	return views
}

// openFolders reads what the chosen clients load from each folder, the root first.
func (im *importer) openFolders() {
	im.folders = []*folder{{clients: im.clients}}
	for _, dir := range im.below.paths {
		f := &folder{path: dir}
		for _, client := range im.clients {
			f.clients = append(f.clients, im.reader.In(dir, client))
		}
		im.folders = append(im.folders, f)
	}
}

// sharedSkillNames returns the names that skills have in more than one folder. Most clients get a
// folder's skill at the root, where it would take the place of the others.
func (im *importer) sharedSkillNames() map[identity]bool {
	shared, folderOf := map[identity]bool{}, map[identity]string{}
	note := func(folder, name string) {
		id := identityOf(spec.KindSkill, name)
		first, known := folderOf[id]
		shared[id], folderOf[id] = shared[id] || known && first != folder, folder
	}
	for _, skill := range im.source().Skills {
		note(skill.Folder, skill.Name)
	}
	for _, f := range im.folders {
		for _, client := range f.clients {
			for _, it := range client.Items {
				if it.Kind == spec.KindSkill && im.locked[it.Real] == nil {
					note(f.path, it.Name)
				}
			}
		}
	}
	return shared
}

// folderObjection says why a sub-folder's copy cannot go into the source, or is "".
func (im *importer) folderObjection(c *clientCopy) string {
	switch {
	case c.folder == "":
	case !strings.HasPrefix(c.Real, c.folder+"/"):
		return "it is a link to " + c.Real + ", outside its folder"
	case c.Kind == spec.KindSkill && im.items.sharedNames[identityOf(c.Kind, c.Name)]:
		return "another folder has a skill of that name, and most clients could keep only one"
	}
	return ""
}

// withinFolder drops a link that leads from one client's place to another's in the same
// sub-folder. Like such a link at the root, it has no other uses.
func withinFolder(folder string, file view.File) view.File {
	if inner, inside := strings.CutPrefix(file.Real, folder+"/"); inside && (inner[0] == '.' || !strings.Contains(inner, "/")) {
		file.Path = file.Real
	}
	return file
}

package scaffold

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An Ejectable is a built-in item or platform.
type Ejectable struct {
	Kind string // an item's kind, or "platform"
	Name string
	// from is the file or folder within source, and to its place in a project.
	source   fs.FS
	from, to string
}

// Ejectables lists everything that is built in.
func Ejectables() []Ejectable {
	var all []Ejectable
	pack := spec.Builtin().FS
	for _, item := range spec.BuiltinItems() {
		from := strings.TrimPrefix(item.Source, spec.BuiltinDir+"/")
		if item.Kind == spec.KindSkill {
			from = path.Dir(from)
		}
		all = append(all, Ejectable{string(item.Kind), item.Name, pack, from, trellisdir.Name + "/" + from})
	}
	all = append(all, Ejectable{"workflow", "workflow", pack, "workflow.md", trellisdir.Workflow})
	for _, name := range append(platforms.Open(nil).Names(), platforms.SharedDir) {
		all = append(all, Ejectable{"platform", name, platforms.Builtin(), name, platforms.ProjectDir + "/" + name})
	}
	return all
}

// Find returns what a name stands for. An agent and a skill may share one, so
// it may have its kind before it, as in "skill/trellis-check".
func Find(name string) []Ejectable {
	name = strings.ReplaceAll(strings.ToLower(name), ":", "/")
	return slices.DeleteFunc(Ejectables(), func(e Ejectable) bool {
		return !slices.Contains([]string{e.Name, path.Base(e.Name), e.Kind + "/" + e.Name, e.Kind + "s/" + e.Name}, name)
	})
}

// Eject copies them into the project at root, where they take the built-in
// ones' place. It returns the paths written.
func Eject(root string, chosen []Ejectable) ([]string, error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	var files []file
	var written []string
	for _, e := range chosen {
		err := fs.WalkDir(e.source, e.from, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(e.source, name)
			files = append(files, file{e.to + strings.TrimPrefix(name, e.from), content})
			written = append(written, files[len(files)-1].path)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return written, createAll(tree, files)
}

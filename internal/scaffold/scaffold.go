// Package scaffold writes the first version of source files, for the commands
// init (a new project), new (a new item) and eject (a copy of something built in).
// It never replaces a file that the team wrote.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

//go:embed starters
var starters embed.FS

// Kinds lists the kinds of item that New can start.
func Kinds() []string {
	return []string{
		string(spec.KindAgent), string(spec.KindSkill), string(spec.KindCommand), string(spec.KindRule), string(spec.KindInstructions),
	}
}

// A file is a source file to write, by its path from the project root.
type file struct {
	path    string
	content []byte
}

// New starts an item in the project at root, and returns its path. Folder is the
// sub-folder that it is for, or "". Instructions have no name.
func New(root, folder string, kind spec.Kind, name string) (string, error) {
	switch {
	case kind == spec.KindInstructions && name != "":
		return "", exit.Errorf(exit.Usage, "instructions have no name; for a sub-folder's, write --folder %s", name)
	case kind == spec.KindInstructions:
		name = string(kind)
	case name == "":
		return "", exit.Errorf(exit.Usage, "give the %s a name", kind)
	case folder != "" && kind != spec.KindRule && kind != spec.KindSkill:
		return "", exit.Errorf(exit.Usage, "%s are for the whole project; a folder has instructions, rules and skills", kind.Folder())
	}
	folders := strings.Split(name, "/")
	nested := len(folders) > 1 && (kind == spec.KindAgent || kind == spec.KindSkill)
	notPlain := func(part string) bool { return part == "" || spec.Slug(kind, part) != part }
	if nested || len(name) > spec.MaxSkillName || slices.ContainsFunc(folders, notPlain) {
		return "", exit.Errorf(exit.Usage,
			"%q is not a plain name; use up to %d lower-case letters, digits and hyphens", name, spec.MaxSkillName)
	}
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return "", err
	}
	if folder != "" {
		if err := generators.CheckFolder(tree, folder); err != nil {
			return "", exit.Errorf(exit.Usage, "%s: %v", folder, err)
		}
	}
	project, _ := spec.Load(tree) // a fault elsewhere need not stop this
	for _, item := range project.Items() {
		isOwn := strings.HasPrefix(item.Source, trellisdir.Name+"/") && !strings.HasPrefix(item.Source, trellisdir.Packs+"/")
		if isOwn && item.Kind == kind && item.LocalName() == name && (item.Folder == folder || kind == spec.KindSkill) {
			return "", fmt.Errorf("the %s %s already exists, in %s", kind, name, item.Source)
		}
	}
	item := starter(kind, name)
	if folder != "" {
		item.path = path.Join(trellisdir.Folders, folder, strings.TrimPrefix(item.path, trellisdir.Name))
		if kind == spec.KindInstructions {
			item.content = []byte("Say here what holds for all work in `" + folder + "`.\n")
		}
	}
	return item.path, createAll(tree, []file{item})
}

// starter returns the file that a new item begins as.
func starter(kind spec.Kind, name string) file {
	content, _ := starters.ReadFile("starters/" + string(kind) + ".md") // every kind has one
	named := strings.Replace(string(content), "NAME", name, 1)
	item := file{path.Join(trellisdir.Name, kind.Folder(), name+".md"), []byte(named)}
	switch kind {
	case spec.KindSkill:
		item.path = path.Join(trellisdir.Name, kind.Folder(), name, "SKILL.md")
	case spec.KindInstructions:
		item.path = trellisdir.Name + "/instructions.md"
	}
	return item
}

// createAll writes files, unless any of them exists.
func createAll(tree *fsx.Tree, files []file) error {
	for _, f := range files {
		if _, err := tree.Stat(f.path); err == nil {
			return fmt.Errorf("%s already exists", f.path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, f := range files {
		if err := put(tree, f); err != nil {
			return err
		}
	}
	return nil
}

func put(tree *fsx.Tree, f file) error {
	target, _, err := tree.Resolve(f.path)
	if err != nil {
		return err
	}
	return fsx.WriteAlone(tree.Abs(target), f.content, 0o666)
}

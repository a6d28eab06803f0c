package generators

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// emptyFolders warns of each folder that holds nothing but our outputs, as after its code was moved.
func (p *Project) emptyFolders(tree *fsx.Tree) (warnings schemas.Diagnostics) {
	if p.Source.Folders == nil {
		return nil
	}
	ours := map[string]bool{}
	for _, file := range p.Output.Files {
		ours[file.Path] = true
	}
	for _, block := range p.Output.Blocks {
		ours[block.Path] = true
	}
	for _, merged := range p.Output.Merges {
		ours[merged.Path] = true
	}
	for _, folder := range p.Source.Folders {
		outputs := 0
		if fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() && !ours[name] {
				return fs.ErrExist
			}
			if ours[name] {
				outputs++
			}
			return nil
		}) == nil && outputs > 0 {
			at := schemas.Position{File: trellisdir.Folders + "/" + folder}
			warnings.Add(schemas.Warnf(at, "%s holds nothing but generated files", folder).WithHint(movedHint))
		}
	}
	return warnings
}

// hiddenInstructions notes where the team's file in a folder that the source does not have hides our
// text at the root from a client, or is hidden by it. Generating does not search the repository for them.
func (p *Project) hiddenInstructions(tree *fsx.Tree) (notes schemas.Diagnostics) {
	repo := build.NewRepo(tree, nil)
	generated := func(file string) bool {
		return file != "" && slices.ContainsFunc(p.Output.Blocks, func(block *Block) bool { return block.Path == repo.Real(file) })
	}
	for _, client := range p.Platforms {
		own := client.Instructions
		switch hasOurs := generated(own.File) || generated(own.Private); {
		case !client.Folders.HidesBelow, repo.TeamFile(own.File).Exists, repo.TeamFile(own.Private).Exists:
		case hasOurs:
			notes.Add(p.noteNested(client, own.Fallback, own.File, "does not read this, now that the root has a "+own.File)...)
		case generated(own.Fallback):
			what := "reads this in place of the root's " + own.Fallback + " when it starts here, so it needs our hook to get that text"
			notes.Add(p.noteNested(client, own.File, "", what)...)
		}
	}
	return notes
}

// noteNested makes one note for the files of some name in sub-folders, but for those beside a file called unless.
func (p *Project) noteNested(client *platforms.Platform, name, unless, what string) schemas.Diagnostics {
	files, _ := git.Paths(p.Root, append(git.NoPrograms(), "ls-files", "-z", "--", "*/"+name)...) // outside git there are none
	files = slices.DeleteFunc(files, func(file string) bool {
		folder := path.Dir(file)
		return strings.Contains("/"+file, "/.") || slices.Contains(p.Source.Folders, folder) ||
			unless != "" && fsx.Exists(path.Join(p.Root, folder, unless))
	})
	if len(files) == 0 {
		return nil
	}
	if len(files) > 1 {
		what += " (likewise " + text.Count(len(files)-1, "other file") + ")"
	}
	return schemas.Diagnostics{schemas.Notef(schemas.FileStart(files[0]), "%s %s", client.Title, what).
		WithHint("`trellis-gen import` brings it into the source, and the client then gets both")}
}

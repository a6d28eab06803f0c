package generators

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// checkFolders refuses each folder of the source that is no folder of the project.
// It returns those that a sparse checkout leaves out.
func checkFolders(tree *fsx.Tree, folders []string) (leftOut []string, problems schemas.Diagnostics) {
	var missing []string
	for _, folder := range folders {
		if err := CheckFolder(tree, folder); errors.Is(err, errNoFolder) {
			missing = append(missing, folder)
		} else if err != nil {
			problems.Add(schemas.Errorf(schemas.Position{File: trellisdir.Folders + "/" + folder}, "%s: %v", folder, err))
		}
	}
	var absent []git.Absent
	if missing != nil && git.MayBePartial(tree.Abs(".")) {
		absent, _ = git.NotCheckedOut(tree.Abs("."), missing) // what git cannot list is not known to be left out
	}
	for _, folder := range missing {
		if slices.ContainsFunc(absent, func(a git.Absent) bool { return !a.Submodule && strings.HasPrefix(a.Path, folder+"/") }) {
			leftOut = append(leftOut, folder)
		} else {
			problems.Add(noSuchFolder(tree, folder))
		}
	}
	return leftOut, problems
}

const movedHint = "if it was moved or removed, do the same with this source"

var errNoFolder = errors.New("the project has no such folder")

// CheckFolder says why a path from the project root cannot have a source of its own, if it cannot.
func CheckFolder(tree *fsx.Tree, folder string) error {
	target, info, err := tree.Resolve(folder)
	switch {
	case err != nil:
		return fsx.Cause(err)
	case info == nil || target == folder && fsx.IgnoresCase(tree.Abs(trellisdir.Name)) && !tree.Spells(folder):
		return errNoFolder
	case !info.IsDir():
		return errors.New("this is a file, and not a folder")
	case target != folder:
		return errors.New("a link leads it to " + target + "; use that path")
	case folder == "." || strings.HasPrefix(folder+"/", trellisdir.Name+"/"):
		return errors.New("this is not a sub-folder of the project's code")
	}
	for dir := folder; dir != "."; dir = path.Dir(dir) {
		if fsx.Exists(tree.Abs(dir+"/.git")) || fsx.ExistsIn(tree, dir+"/"+trellisdir.Config) {
			return errors.New(dir + " is a repository or a project of its own, which needs its own " + trellisdir.Name)
		}
	}
	return nil
}

func noSuchFolder(tree *fsx.Tree, folder string) schemas.Diagnostic {
	problem := schemas.Errorf(schemas.Position{File: trellisdir.Folders + "/" + folder}, "the project has no folder %s", folder)
	entries, _ := fs.ReadDir(tree, path.Dir(folder)) // the parent may be missing too
	var siblings []string
	for _, entry := range entries {
		if entry.IsDir() {
			siblings = append(siblings, entry.Name())
		}
	}
	if meant := schemas.Nearest(path.Base(folder), siblings); meant != "" {
		return problem.WithHint("did you mean %s?", path.Join(path.Dir(folder), meant))
	}
	return problem.WithHint(movedHint)
}

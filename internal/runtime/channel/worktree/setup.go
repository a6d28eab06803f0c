package worktree

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// sourcePaths selects, for git, the project's source without its records.
func sourcePaths() []string {
	paths := []string{"--", trellisdir.Name}
	for _, records := range []string{folder, trellisdir.Runtime, trellisdir.Name + "/tasks", trellisdir.Name + "/workspace"} {
		paths = append(paths, ":(exclude)"+records)
	}
	return paths
}

// CheckCommitted fails if a new worktree would have other rules than the project at root has
// now. It returns the other files whose changes the worktree would lack.
func CheckCommitted(root string) (uncommitted []string, err error) {
	if fsx.WorkTreeTop(root) == "" {
		return nil, nil // Create says so
	}
	_, source, err := status(root, "--", trellisdir.Config, trellisdir.Permissions, trellisdir.Policy, trellisdir.Packs,
		trellisdir.PackPins, guardrules.Folder, guardrules.RootFolder, trellisdir.Name+"/hooks.yaml",
		trellisdir.Name+"/agents", trellisdir.Name+"/platforms")
	if err == nil && len(source) > 0 {
		err = fmt.Errorf("a worktree starts from the last commit, so first commit %s and the files generated from it", source[0])
	}
	if err != nil {
		return nil, err
	}
	_, uncommitted, err = status(root, "--", ":/", ":(exclude)"+trellisdir.Name+"/tasks", ":(exclude)"+trellisdir.Name+"/workspace",
		":(exclude)"+trellisdir.Runtime)
	return uncommitted, err
}

// CopyIgnored gives the worktree those of the project's source and generated files that git
// ignores, so that its client finds the same hooks and rules. outdated lists the files that
// generating a project would change.
func (w *Worktree) CopyIgnored(root string, outdated func(root string) ([]string, error)) error {
	listIgnored := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard"}
	source, err := git.Paths(root, append(listIgnored, sourcePaths()...)...)
	if err != nil {
		return err
	}
	if err := w.copyIfIgnored(root, source); err != nil || !fsx.Exists(w.Path(filepath.Join(root, trellisdir.Config))) {
		return err
	}
	lacking, err := outdated(w.Path(root))
	if err != nil {
		return err
	}
	return w.copyIfIgnored(root, lacking)
}

// copyIfIgnored leaves out each file that git would see in the worktree, and take for the worker's.
func (w *Worktree) copyIfIgnored(root string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	check := git.Command(w.Path(root), "check-ignore", "-z", "--stdin")
	check.Stdin = strings.NewReader(strings.Join(names, "\x00"))
	ignored, _ := check.Output() // it fails if there are none
	for name := range strings.SplitSeq(string(ignored), "\x00") {
		from := filepath.Join(root, filepath.FromSlash(name))
		if err := copyFile(from, w.Path(from)); err != nil {
			return err
		}
	}
	return nil
}

// Abridge names the first few of some files.
func Abridge(files []string) string {
	const shown = 5
	if len(files) <= shown {
		return strings.Join(files, ", ")
	}
	return strings.Join(files[:shown], ", ") + " and " + text.Count(len(files)-shown, "other file")
}

package git

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// ErrBusy means that a commit now would become part of another operation.
var ErrBusy = errors.New("git is in the middle of a merge, rebase, cherry-pick, revert or bisect")

// CommitOnly commits the changes at and below paths, which are relative to dir,
// and leaves all other staged work staged. Ignored files stay out. With no
// repository or no change it does nothing.
func CommitOnly(dir, message string, paths []string) (committed bool, err error) {
	gitDir, err := Run(dir, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return false, nil
	}
	busyFiles := []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"}
	for _, state := range busyFiles {
		if fsx.Exists(filepath.Join(gitDir, state)) {
			return false, ErrBusy
		}
	}
	// Git compares every path that it is given with every file, so it is given only the folder
	// that holds them all, and the choosing is done here.
	isChosen, folder := within(paths), ":(literal)"+commonFolder(paths)
	var others []string // the folder's other changes, as pathspecs that leave them out
	changed := func(list ...string) ([]string, error) {
		files, err := Paths(dir, append(list, "-z", "--", folder)...)
		return slices.DeleteFunc(files, func(file string) bool {
			if !isChosen(file) {
				others = append(others, ":(exclude,literal)"+file)
			}
			return !isChosen(file)
		}), err
	}
	unstaged, err := changed("ls-files", "--modified", "--deleted", "--others", "--exclude-standard", "--exclude=.*.tmp")
	if err == nil && len(unstaged) > 0 {
		err = runOn(dir, unstaged, "update-index", "--add", "--remove", "-z", "--stdin")
	}
	if err != nil {
		return false, err
	}
	staged, err := changed("diff", "--cached", "--name-only", "--no-renames", "--relative")
	if err != nil || len(staged) == 0 {
		return false, err
	}
	// Naming each file is safest, since the folder would take in what someone saves meanwhile.
	const few = 200
	pathspecs := literal(staged)
	if len(staged) > max(few, len(others)) {
		pathspecs = append(others, folder)
	}
	err = runOn(dir, pathspecs, "commit", "--quiet", "--only", "--message", message, "--pathspec-from-file=-", "--pathspec-file-nul")
	return err == nil, err
}

// within returns a test for being one of paths, or below one.
func within(paths []string) func(file string) bool {
	set := map[string]bool{}
	for _, name := range paths {
		set[path.Clean(name)] = true
	}
	return func(file string) bool {
		for !set[file] && file != "." {
			file = path.Dir(file)
		}
		return set[file]
	}
}

func commonFolder(paths []string) string {
	common := "."
	for i, name := range paths {
		if i == 0 {
			common = path.Dir(name)
		}
		for common != "." && !strings.HasPrefix(name, common+"/") {
			common = path.Dir(common)
		}
	}
	return common
}

// runOn runs a git command that may read any number of file names from its input.
func runOn(dir string, files []string, args ...string) error {
	cmd := Command(dir, args...)
	cmd.Stdin = strings.NewReader(strings.Join(files, "\x00") + "\x00")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(string(out)), err)
	}
	return nil
}

func literal(paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(literal)" + path
	}
	return specs
}

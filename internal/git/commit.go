package git

import (
	"errors"
	"fmt"
	"path/filepath"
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
	// Git refuses a path that it does not know, so each step names only the
	// files that git itself listed.
	unstaged, err := Paths(dir, append([]string{"ls-files", "-z", "--modified", "--deleted", "--others",
		"--exclude-standard", "--exclude=.*.tmp", "--"}, literal(paths)...)...)
	if err == nil && len(unstaged) > 0 {
		err = runOn(dir, unstaged, "add", "--force")
	}
	if err != nil {
		return false, err
	}
	listStaged := []string{"diff", "-z", "--cached", "--name-only", "--no-renames", "--relative", "--"}
	staged, err := Paths(dir, append(listStaged, literal(paths)...)...)
	if err != nil || len(staged) == 0 {
		return false, err
	}
	err = runOn(dir, staged, "commit", "--quiet", "--only", "--message", message)
	return err == nil, err
}

func literal(paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(literal)" + path
	}
	return specs
}

// runOn runs a git command on any number of files.
func runOn(dir string, files []string, args ...string) error {
	cmd := Command(dir, append(args, "--pathspec-from-file=-", "--pathspec-file-nul")...)
	cmd.Stdin = strings.NewReader(strings.Join(literal(files), "\x00"))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(string(out)), err)
	}
	return nil
}

// Package git runs the git program: to ask about branches and files, to commit chosen paths,
// and to do so from a hook without starting a repository's own programs. It also finds a
// repository's worktrees.
package git

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
)

// Command prepares git to run in dir, printing file names as they are.
func Command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-c", "core.quotePath=false"}, args...)...)
	cmd.Dir = dir
	return cmd
}

// Run returns what git prints in dir, less the last line end. An error holds
// git's own message and wraps the *exec.ExitError.
func Run(dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := Command(dir, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Paths runs a git command that was given -z and returns its entries.
func Paths(dir string, args ...string) ([]string, error) {
	out, err := Run(dir, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

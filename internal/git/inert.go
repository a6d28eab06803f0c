package git

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// NoPrograms are the options that keep git from starting a repository's file
// monitor and hooks. They suffice for a command that reads no file's content.
func NoPrograms() []string {
	return []string{"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "--no-optional-locks"}
}

// InertOptions are NoPrograms plus the options that switch off the filters configured by the
// repository at dir. A client's hook runs outside the client's sandbox, so it must not start a
// repository's programs. The user's global filters, such as Git LFS, stay on.
func InertOptions(dir string) ([]string, error) {
	if !mayHaveFilters(dir) {
		return NoPrograms(), nil
	}
	out, err := Run(dir, "config", "-z", "--show-scope", "--name-only", "--get-regexp", `^filter\..*\.(clean|process)$`)
	if failure, ok := errors.AsType[*exec.ExitError](err); ok && failure.ExitCode() == 1 {
		return NoPrograms(), nil // there are no filters
	}
	options := NoPrograms()
	for fields := strings.Split(out, "\x00"); len(fields) > 1; fields = fields[2:] {
		scope, filter := fields[0], fields[1][:strings.LastIndexByte(fields[1], '.')]
		switch {
		case scope != "local" && scope != "worktree":
		case strings.Contains(filter, "="):
			return nil, fmt.Errorf("git's %s cannot be switched off, since its name holds =", filter)
		default:
			options = append(options, "-c", filter+".clean=", "-c", filter+".process=", "-c", filter+".required=false")
		}
	}
	return options, err
}

// mayHaveFilters spares most repositories a run of git, by a look at their own settings.
func mayHaveFilters(dir string) bool {
	checkout := Locate(dir)
	settings := readSmall(checkout.CommonDir, "config")
	if !filepath.IsAbs(dir) || checkout.Top == "" || settings == "" || os.Getenv("GIT_DIR") != "" {
		return true
	}
	return slices.ContainsFunc([]string{"filter", "include", "worktreeconfig"}, func(word string) bool {
		return strings.Contains(strings.ToLower(settings), word)
	})
}

// Inert is Run with InertOptions.
func Inert(dir string, args ...string) (string, error) {
	options, err := InertOptions(dir)
	if err != nil {
		return "", err
	}
	return Run(dir, append(options, args...)...)
}

package task

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// TrustedVariable lists folders outside the project that manifests may name. It is an
// environment variable and not a setting, so that a cloned repository cannot set it.
const TrustedVariable = "TRELLIS_TRUSTED_DIRS"

var (
	errOutside    = errors.New("it lies outside the project")
	errInGit      = errors.New("it lies in git's own folder")
	errNotRegular = errors.New("not a regular file")
)

// ErrNotFound means that a file which an agent should get does not exist.
var ErrNotFound = errors.New("not found")

// possibleFiles returns the files that a typed path may mean: from the project
// root, then from the working folder. One that starts with ./ or ../ means the
// working folder first.
func (s *Store) possibleFiles(typed string) []string {
	typed = filepath.FromSlash(strings.ReplaceAll(typed, `\`, "/"))
	fromHere, _ := filepath.Abs(typed) // fails only if the working folder is gone
	if filepath.IsAbs(typed) {
		return []string{fromHere}
	}
	if first, _, _ := strings.Cut(filepath.ToSlash(typed), "/"); first == "." || first == ".." {
		return []string{fromHere, s.Abs(typed)}
	}
	return []string{s.Abs(typed), fromHere}
}

// relative returns a file's path from the project root, if it has one, also
// where the root or the tasks folder is known by another name through a link.
func (s *Store) relative(file string) (rel string, inside bool) {
	if rel, inside = fsx.Within(s.Root, file); inside {
		return rel, true
	}
	target := resolved(file)
	if rel, inside = fsx.Within(resolved(s.Root), target); inside {
		return rel, true
	}
	rel, inside = fsx.Within(resolved(s.Abs(Dir)), target)
	return path.Join(Dir, rel), inside
}

// Confine resolves the links in a path from the project root, and returns the
// file if it is one that a task may use. A missing file gives fs.ErrNotExist.
func (s *Store) Confine(rel string) (string, error) {
	file := filepath.FromSlash(rel)
	if !filepath.IsAbs(file) {
		file = s.Abs(rel)
	}
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return "", err
	}
	if inProject, inside := fsx.Within(resolved(s.Root), target); inside {
		if fsx.InGit(inProject) {
			return "", errInGit
		}
		return target, nil
	}
	if s.inLinkedTask(target) || isTrusted(target) {
		return target, nil
	}
	return "", errOutside
}

// inLinkedTask reports whether file belongs to a task, where .trellis/tasks is a link to a
// folder outside the project. Other files of that folder stay off limits.
func (s *Store) inLinkedTask(file string) bool {
	rel, inside := fsx.Within(resolved(s.Abs(Dir)), file)
	for dir := path.Join(Dir, rel); inside && dir != Dir; dir = path.Dir(dir) {
		if isTaskDir(dir) && s.holdsTask(dir) {
			return true
		}
	}
	return false
}

func isTrusted(file string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.Getenv(TrustedVariable)), func(dir string) bool {
		_, inside := fsx.Within(resolved(dir), file)
		return inside && filepath.IsAbs(dir)
	})
}

func resolved(file string) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	return file
}

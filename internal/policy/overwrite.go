package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// This file keeps a call from destroying a file that the agent may not read, and so could not put back.

// rebuilt names the folders that tools fill. A rule such as Read(dist/**) only saves context.
const rebuilt = `node_modules vendor dist build out target obj coverage htmlcov __pycache__ venv .venv .tox .cache .next .nuxt
	.turbo .gradle .terraform .pytest_cache .mypy_cache .ruff_cache`

// rebuiltFolder returns the outermost such folder of the project that is or holds a path, or "".
func (f Folders) rebuiltFolder(file string) string {
	name, inside := fsx.Within(f.Root, file)
	parts := strings.Split(filepath.ToSlash(name), "/")
	if i := slices.IndexFunc(parts, func(part string) bool { return shell.Among(part, rebuilt) }); inside && i >= 0 {
		return filepath.Join(f.Root, filepath.Join(parts[:i+1]...))
	}
	return ""
}

// overwritesUnreadable reports whether the call would destroy what is in a file or folder
// that a rule keeps from being read. Making such a file, or adding to it, loses nothing.
func (c *Call) overwritesUnreadable(rule spec.Tool) bool {
	if rule.Scope == "" || rule.PathTool() != "Read" {
		return false
	}
	paths := slices.Clone(c.Changes)
	for _, command := range c.Commands {
		for _, access := range command.Changes() {
			if !access.Keeps && (access.Op == shell.Delete && access.Tree || !fsx.IsFolder(access.Path)) {
				paths = append(paths, access.Path)
			}
		}
	}
	return slices.ContainsFunc(paths, func(file string) bool {
		if !fsx.Exists(file) || !c.restrictsPath(rule, []string{file}) {
			return false
		}
		folder := c.rebuiltFolder(file)
		return folder == "" || !fsx.IsFolder(folder) || !c.restrictsPath(rule, []string{folder})
	})
}

// removesUnreadable returns the first such file that the call deletes with its folder, or by a search.
func (c *Call) removesUnreadable(rules []spec.Tool) *Exposure {
	for _, command := range c.Commands {
		for _, removal := range command.Removals {
			// Deleting a link leaves what it leads to.
			if info, err := os.Lstat(removal.Root); err != nil || !info.IsDir() || c.rebuiltFolder(removal.Root) != "" {
				continue
			}
			s := searchWalk{Search: removal, skips: isIncidental}
			s.Takes = func(entry shell.Entry) bool {
				return removal.Takes(entry) && (!entry.Folder || !shell.Among(path.Base(entry.Path), rebuilt))
			}
			if s.run(c.resolved().unreadablePaths(rules)); s.first != nil {
				return s.first
			}
		}
	}
	return nil
}

// isIncidental reports whether a rule for any depth, such as *.pem, has only
// happened to match in a folder that git ignores, as in a downloaded package.
func isIncidental(dir string, rule unreadablePath) bool {
	if rule.glob.Base != "" || dir == rule.base {
		return false
	}
	_, err := git.Run(rule.base, append(git.NoPrograms(), "check-ignore", "--quiet", "--", dir)...)
	return err == nil
}

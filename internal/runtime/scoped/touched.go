package scoped

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
)

// maxTouched bounds the files of one call that are looked at, since a wildcard may stand for any number.
const maxTouched = 500

// A touch is a file that a call read, edited or created.
type touch struct {
	// elsewhere says that it lies in a worktree outside the conversation's project, where the client loads nothing.
	elsewhere bool
}

// touchedBy returns a call's files that belong to the project, by their paths from its root.
func touchedBy(e *hook.Event) map[string]touch {
	paths := slices.Clone(e.Tool.Reads)
	for _, change := range e.Tool.Changes {
		paths = append(paths, change.Path)
	}
	for _, command := range commandsOf(e) {
		for _, access := range command.Paths {
			if !access.Unknown {
				paths = append(paths, access.Path)
			}
		}
	}
	touched, roots := map[string]touch{}, map[string]string{}
	for _, path := range paths[:min(len(paths), maxTouched)] {
		// This leaves out folders, and files that the call deleted or did not find.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		dir := filepath.Dir(path)
		if roots[dir] == "" {
			roots[dir] = guard.RootAt(e.Root, dir)
		}
		root := roots[dir]
		names := namesWithin(root, path)
		for _, name := range names {
			touched[name] = touch{elsewhere: root != e.Root && !fsx.WithinOutsideGit(shell.Real(e.Root), root)}
		}
		if names == nil && e.Personal { // it may be the file of one of the person's texts
			touched[filepath.ToSlash(path)] = touch{elsewhere: true}
		}
	}
	return touched
}

// namesWithin returns a file's paths from a root: as it was spelled, and where its links lead,
// as from node_modules to a package of the same repository.
func namesWithin(root, file string) (names []string) {
	if name, inside := fsx.Within(root, file); inside {
		names = append(names, name)
	}
	if name, inside := fsx.Within(shell.Real(root), shell.Real(file)); inside {
		names = append(names, name)
	}
	return names
}

// commandsOf reads a command line that has run. Some clients report the folder that its `cd` led
// to, and not the one that it began in. The line then enters a folder that does not exist, and
// began further up.
func commandsOf(e *hook.Event) []shell.Command {
	if e.Tool.Command == "" {
		return nil
	}
	isLost := func(c shell.Command) bool { return c.Dir != "" && !fsx.IsFolder(c.Dir) }
	first, _ := e.Tool.Commands() // a line that does not parse has not run
	for tool, commands := *e.Tool, first; ; commands, _ = tool.Commands() {
		if !slices.ContainsFunc(commands, isLost) {
			return commands
		}
		if name, inside := fsx.Within(e.Root, tool.Dir); !inside || name == "." {
			return first
		}
		tool.Dir = filepath.Dir(tool.Dir)
	}
}

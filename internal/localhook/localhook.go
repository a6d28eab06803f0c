// Package localhook copies our enforcing hook entry into a client's personal
// settings file for this checkout. Some clients, started in a sub-folder, load
// that file from git's root and ignore the project's shared one.
//
// The copy is no output: it is out of git, the lock and `generate --check`. It is
// the same line as the shared entry, so a client that loads both runs it once.
// Beside it stand the entries that only a start in a sub-folder needs.
package localhook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// ErrTracked means that the team commits the personal file, so it is left alone.
var ErrTracked = errors.New("git tracks it")

// Applies reports whether the client would load a personal file of the project at root.
func Applies(root string, p *platforms.Platform) bool {
	return p.Hooks.Entries.Local != "" && fsx.IsWorkTreeTop(root)
}

// Keep makes each client's personal file hold the enforcing entry that its
// shared file has, or none. All else in the file stays as it is.
func Keep(root string, clients ...*platforms.Platform) (err error) {
	for _, p := range clients {
		if !Applies(root, p) {
			continue
		}
		if failure := keep(root, p); failure != nil && !errors.Is(failure, ErrTracked) {
			err = errors.Join(err, fmt.Errorf("cannot keep the hook in %s: %w", p.Hooks.Entries.Local, failure))
		}
	}
	return err
}

// Check reports whether the shared file has an entry to copy, and whether the
// personal file is as Keep would leave it.
func Check(root string, p *platforms.Platform) (needed, current bool, err error) {
	planned, err := plan(root, p)
	return planned.needed, !planned.changes, err
}

// A change is what a personal file should become.
type change struct {
	merge.Result
	path            string // with links resolved
	needed, changes bool
}

func keep(root string, p *platforms.Platform) error {
	planned, err := plan(root, p)
	switch {
	case err != nil || !planned.changes:
		return err
	case planned.Remove:
		if err := fsx.Remove(planned.path); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(planned.path)) // only if nothing else is in it
		return nil
	}
	if err := keepOutOfGit(root, planned.path); err != nil {
		return err
	}
	return fsx.WriteFile(planned.path, planned.Content, 0o666)
}

func plan(root string, p *platforms.Platform) (planned change, err error) {
	layout := &p.Hooks.Entries
	enforcing := callback.Hook{Platform: p.Name, Event: spec.PreToolUse}
	_, wanted, err := ourEntries(root, layout.File, p, enforcing)
	if err != nil {
		return planned, err
	}
	planned.needed, wanted = len(wanted) > 0, append(wanted, belowEntries(root, p)...)
	existing, present, err := ourEntries(root, layout.Local, p, append(belowHooks(p), enforcing)...)
	if len(wanted) == 0 && len(present) == 0 {
		return planned, nil // the file is none of our business, even if it is broken
	} else if err != nil {
		return planned, err
	}
	owned, err := merge.ClaimsToRemove(present)
	if err != nil {
		return planned, err
	}
	if planned.Result, err = merge.Apply(layout.Local, merge.JSON, existing, wanted, owned, false); err != nil {
		return planned, err
	}
	if planned.changes = !bytes.Equal(planned.Content, existing); !planned.changes {
		return planned, nil
	}
	planned.path = shell.Real(filepath.Join(root, layout.Local))
	if !fsx.WithinOutsideGit(shell.Real(root), planned.path) {
		return planned, fsx.ErrOutside
	}
	if tracked, _ := git.Run(root, append(git.NoPrograms(), "ls-files", "--", planned.path)...); tracked != "" {
		return planned, ErrTracked
	}
	return planned, nil
}

// ourEntries returns a settings file, and its entries for some of our hooks.
func ourEntries(root, file string, p *platforms.Platform, hooks ...callback.Hook) (content []byte, _ []merge.Entry, err error) {
	content, err = fsx.ReadFile(os.DirFS(root), file, merge.MaxBytes)
	mentioned := func(hook callback.Hook) bool { return bytes.Contains(content, []byte(hook.Head())) }
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil || !slices.ContainsFunc(hooks, mentioned) {
		return content, nil, err
	}
	settings, err := merge.Decode(file, merge.JSON, content)
	var entries []merge.Entry
	for _, hook := range hooks {
		at := placeOf(p, hook)
		groups, _ := settings.Get(at...).([]any)
		for _, group := range groups {
			if runsOnly(group, hook) {
				entries = append(entries, merge.Entry{Path: at, Value: group, Element: true})
			}
		}
	}
	return content, entries, err
}

// runsOnly reports whether a group in the settings has one command, which is that hook's.
func runsOnly(group any, hook callback.Hook) bool {
	fields, _ := group.(spec.Fields)
	commands, _ := fields.Get("hooks").([]any)
	if len(commands) != 1 {
		return false
	}
	command, _ := commands[0].(spec.Fields)
	line, _ := command.Get("command").(string)
	entry, ours := callback.ParseHook(line)
	return ours && entry.Head() == hook.Head()
}

// keepOutOfGit lists a file in the repository's own exclude file, unless git ignores it already.
func keepOutOfGit(root, file string) error {
	if _, err := git.Run(root, append(git.NoPrograms(), "check-ignore", "--quiet", "--", file)...); err == nil {
		return nil
	}
	exclude, err := git.Run(root, "rev-parse", "--git-path", "info/exclude")
	if err != nil {
		return err
	}
	exclude = shell.Join(root, exclude)
	lines, err := os.ReadFile(exclude)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	name := filepath.ToSlash(strings.TrimPrefix(file, shell.Real(root)))
	return fsx.WriteFile(exclude, []byte(text.WithLines(string(lines), name)), 0o666)
}

package hook

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// HiddenInstructions sends the shared instruction files at and above the start folder, where a file
// of the client's own hides them. FollowsImports says whether the client, started below the root,
// follows the import by which our bridge gives it the root's.
func HiddenInstructions(followsImports func(p *platforms.Platform, root string) bool) Handler {
	handle := func(e *Event) (Reply, error) {
		own := e.Platform.Instructions
		start, inside := fsx.Within(shell.Real(e.Root), shell.Real(e.StartDir()))
		// A resumed conversation still has what we sent at its start.
		if !inside || start == "." || e.Source == "resume" || e.Source == "fork" ||
			!e.Platform.Folders.HidesAbove || own.Bridge == "" || !fsx.Exists(filepath.Join(e.Root, own.Bridge)) {
			return Reply{}, nil
		}
		hiding, hidden := filesAbove(e.Root, start, own)
		if hiding == nil {
			return Reply{}, nil
		}
		if followsImports(e.Platform, e.Root) {
			hidden = slices.DeleteFunc(hidden, func(file string) bool { return file == own.Fallback })
		}
		rules := e.rules()
		return e.sendFiles(policy.Imports{Files: hidden, Unless: slices.Concat(rules.Deny, rules.Ask)}, hiding)
	}
	return Handler{Name: "the root's instructions", Events: []Name{SessionStart, SubagentStart}, Handle: handle}
}

// filesAbove lists, from the root down to a folder, the client's own instruction files, and the
// fallbacks that they hide. A sub-folder's fallback beside such a file is left out: that one is meant to replace it.
func filesAbove(root, folder string, own platforms.Instructions) (hiding, hidden []string) {
	if folder != "." {
		hiding, hidden = filesAbove(root, path.Dir(folder), own)
	}
	above := len(hiding)
	for _, name := range []string{own.File, own.Private, own.Local} {
		if file := path.Join(folder, name); name != "" && fsx.Exists(filepath.Join(root, file)) {
			hiding = append(hiding, file)
		}
	}
	if folder == "." || len(hiding) == above || slices.Equal(hiding[above:], []string{path.Join(folder, own.Local)}) {
		hidden = append(hidden, path.Join(folder, own.Fallback))
	}
	return hiding, hidden
}

package shell

import (
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/patch"
)

// diffTargets lists the files changed by the unified diffs that a command is
// given, on its input or in files.
func diffTargets(command Command, files []Access) (changed []Word) {
	names := patch.DiffFiles(command.Stdin)
	for _, file := range slices.Concat(command.Paths, files) {
		if file.Op != Read || file.Unknown {
			continue
		}
		if info, err := os.Stat(file.Path); err == nil && info.Mode().IsRegular() && info.Size() <= maxLineBytes {
			diff, _ := os.ReadFile(file.Path) // if we cannot read it, neither can the command
			names = append(names, patch.DiffFiles(string(diff))...)
		}
	}
	for _, name := range names {
		changed = append(changed, Word{Text: name})
	}
	return changed
}

// Patch returns the changes that an apply_patch command makes, and nil for any
// other command.
func (c Command) Patch() []patch.Change {
	if !Among(c.Name(), "apply_patch applypatch") {
		return nil
	}
	return patch.Parse(c.Stdin + "\n" + strings.Join(c.Args(), "\n"))
}

// patchTargets lists the files that an apply_patch command changes.
func patchTargets(command Command) (changed []Word) {
	for _, change := range command.Patch() {
		changed = append(changed, Word{Text: change.Path})
	}
	return slices.Compact(changed)
}

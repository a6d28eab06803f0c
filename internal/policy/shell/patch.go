package shell

import (
	"os"
	"slices"
	"strings"
)

// patchInput lists the files changed by the patches that a command is given, on
// its input or in files.
func patchInput(command Command, files []Access) []Word {
	changed := patched(command.Stdin)
	for _, file := range slices.Concat(command.Paths, files) {
		if info, err := os.Stat(file.Path); err == nil && file.Op == Read && !file.Unknown && info.Mode().IsRegular() && info.Size() <= maxLineBytes {
			patch, _ := os.ReadFile(file.Path) // then the command cannot read it either
			changed = append(changed, patched(string(patch))...)
		}
	}
	return changed
}

// patched lists the files that a unified diff or an apply_patch text changes.
func patched(patch string) []Word {
	var files []Word
	for line := range strings.Lines(patch) {
		for _, marker := range [...]string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ", "--- a/", "+++ b/", "rename from ", "rename to "} {
			if rest, ok := strings.CutPrefix(line, marker); ok {
				name, _, _ := strings.Cut(strings.TrimSpace(rest), "\t")
				files = append(files, Word{Text: name})
			}
		}
	}
	return slices.Compact(files)
}

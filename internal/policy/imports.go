package policy

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/spec"
)

// Imports are the files that always-on text imports, for a client that does not send them itself.
type Imports struct {
	Files []string `json:"files"` // from the project root
	// Unless has every deny and ask about reading, also those that the client enforces.
	Unless []string `json:"unless,omitempty"`
}

// ImportsOf pairs files with the project's rules that could hold one back.
func ImportsOf(project *spec.Project, files []string) Imports {
	imports := Imports{Files: files}
	for _, rule := range project.Settings.Permissions {
		if files != nil && rule.Effect != spec.Allow && rule.Covers("Read") {
			imports.Unless = append(imports.Unless, rule.String())
		}
	}
	return imports
}

// HoldsBack reports whether a rule covers the file at an absolute path, or the one that it links to.
func (i Imports) HoldsBack(root, file string) bool {
	call := Call{Folders: FoldersOf(root), Tools: []string{"Read"}, Reads: []string{file}}
	return slices.ContainsFunc(i.Unless, func(text string) bool {
		rule, err := spec.ParsePermission(spec.Deny, text)
		return err != nil || call.FallsUnder(rule.Tool)
	})
}

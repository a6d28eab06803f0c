// Package installed knows the items that another tool puts into clients' folders and replaces
// when it updates. As a source they would go stale, and each update would be a hand edit.
package installed

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/spec"
)

const skillsLock = "skills-lock.json"

// A tool keeps its data in a folder at the root, and starts its items' names with one of some words.
type tool struct {
	name, folder string
	words        []string
}

// Items tells which files of one repository are installed.
type Items struct {
	tools  []tool
	locked spec.Fields
}

// Find looks for the installers that a repository uses.
func Find(tree *fsx.Tree) Items {
	tools := []tool{{"OpenSpec", "openspec", []string{"openspec", "opsx"}}, {"Spec Kit", ".specify", []string{"speckit"}}}
	data, _ := fsx.ReadFile(tree, skillsLock, merge.MaxBytes) // most repositories have none
	values, _ := merge.Decode(skillsLock, merge.JSON, data)   // a broken one lists nothing
	locked, _ := values.Get("skills").(spec.Fields)
	return Items{slices.DeleteFunc(tools, func(t tool) bool { return !fsx.ExistsIn(tree, t.folder) }), locked}
}

// By names what installs a file such as .claude/commands/opsx/apply.md, or is "".
func (all Items) By(file string) string {
	if strings.EqualFold(path.Base(file), "SKILL.md") && all.locked.Get(path.Base(path.Dir(file))) != nil {
		return "the tool that keeps " + skillsLock
	}
	parts := strings.Split(file, "/")
	if len(parts) < 3 {
		return ""
	}
	word, _, _ := strings.Cut(strings.ReplaceAll(parts[2], ".", "-"), "-")
	for _, t := range all.tools {
		if slices.Contains(t.words, word) {
			return t.name
		}
	}
	return ""
}

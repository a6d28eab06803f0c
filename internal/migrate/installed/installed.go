// Package installed knows the items that another tool puts into clients' folders and replaces
// when it updates. As a source they would go stale, and each update would be a hand edit.
package installed

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// The skills tool lists what it installs in a project, and in a home.
const (
	skillsLock     = "skills-lock.json"
	homeSkillsLock = ".agents/.skill-lock.json"
)

// A tool keeps its data in a folder at the root, and starts its items' names with one of some words.
type tool struct {
	name, folder string
	words        []string
}

// Items tells which files of one repository are installed.
type Items struct {
	tools []tool
	// locked has the skills that the file lock lists.
	lock   string
	locked spec.Fields
	// bundled has the title of the client that brings each of some files and folders into a home.
	bundled map[string]string
}

// Find looks for the installers that a repository uses.
func Find(tree *fsx.Tree) Items {
	tools := []tool{{"OpenSpec", "openspec", []string{"openspec", "opsx"}}, {"Spec Kit", ".specify", []string{"speckit"}}}
	all := Items{tools: slices.DeleteFunc(tools, func(t tool) bool { return !fsx.ExistsIn(tree, t.folder) }), lock: skillsLock}
	if tree.Home() != nil {
		all.lock, all.bundled = homeSkillsLock, map[string]string{}
		clients, _ := platforms.Open(tree).Every() // loading the source reports a fault
		for _, p := range clients {
			for _, name := range p.Home.Bundled {
				all.bundled[name] = p.Title
			}
		}
	}
	data, _ := fsx.ReadFile(tree, all.lock, merge.MaxBytes) // most repositories have none
	values, _ := merge.Decode(all.lock, merge.JSON, data)   // a broken one lists nothing
	all.locked, _ = values.Get("skills").(spec.Fields)
	return all
}

// BundledBy names the client that brings a file along, or is "".
func (all Items) BundledBy(file string) string {
	for name, client := range all.bundled {
		if strings.HasPrefix(file+"/", name+"/") {
			return client
		}
	}
	return ""
}

// By names what installs a file such as .claude/commands/opsx/apply.md, or is "".
func (all Items) By(file string) string {
	if strings.EqualFold(path.Base(file), "SKILL.md") && all.locked.Get(path.Base(path.Dir(file))) != nil {
		return "the tool that keeps " + all.lock
	}
	if client := all.BundledBy(file); client != "" {
		return client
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

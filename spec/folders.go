package spec

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A folder of the project has its own instructions, rules and skills in .trellis/folders/PATH/.
// They join the project's lists with Item.Folder set. Its instructions and rules get Paths
// from the project root, so whatever does not know of folders sees rules for those paths.

// foldersDir is trellisdir.Folders within the source.
const foldersDir = "folders"

// A Scope says when a rule is loaded.
type Scope struct {
	Activation Activation
	Paths      []string
}

// folders lists the item files of all folders.
func (w *walker) folders(dir string) []itemFile {
	if w.source.Dir != trellisdir.Name {
		w.skip(dir, "a pack cannot know the folders of a project")
		return nil
	}
	return w.folderItems(dir, "")
}

// folderItems lists the item files at and below the source of a folder. The root's folder is "".
func (w *walker) folderItems(dir, folder string) (files []itemFile) {
	entries := w.list(dir)
	if skill, found := w.folderSkill(dir, folder, entries); found {
		return []itemFile{skill}
	}
	for _, entry := range entries {
		file := dir + "/" + entry.name
		stem, isMarkdown := markdownStem(entry.name)
		switch owner := folderAbove(folder, KindRule); {
		case entry.isDir:
			files = append(files, w.folderItems(file, path.Join(folder, entry.name))...)
		case entry.name[0] == '.' || strings.ContainsAny(entry.name, "~#") || IsDocumentation(entry.name):
		case isMarkdown && isInstructions(stem) && folder != "":
			files = append(files, itemFile{source: w.source, kind: KindInstructions, path: file, name: stem, folder: folder})
		case isMarkdown && owner != "":
			_, name, _ := strings.Cut(folder[len(owner)+1:]+"/"+strings.TrimSuffix(stem, ".instructions"), "/")
			files = append(files, itemFile{source: w.source, kind: KindRule, path: file, name: name, folder: owner})
		default:
			w.misplaced(file, isMarkdown)
		}
	}
	return files
}

// folderAbove returns the folder whose rules/ or skills/ holds a path, or "". The last one
// counts, since the project may have a folder of that name.
func folderAbove(name string, kind Kind) string {
	parts := strings.Split(name, "/")
	for i := len(parts) - 1; i > 0; i-- {
		if strings.EqualFold(parts[i], kind.Folder()) {
			return path.Join(parts[:i]...)
		}
	}
	return ""
}

// folderSkill returns the skill that a folder of the source is, if it lies in some skills/.
func (w *walker) folderSkill(dir, folder string, entries []dirEntry) (skill itemFile, found bool) {
	owner := folderAbove(path.Dir(folder), KindSkill)
	i := slices.IndexFunc(entries, func(entry dirEntry) bool { return isSkillFile(entry.name) })
	if owner == "" || i < 0 {
		return skill, false
	}
	return itemFile{source: w.source, kind: KindSkill, path: dir + "/" + entries[i].name, name: path.Base(dir), folder: owner}, true
}

// misplaced refuses what looks like source, since its author counts on it. Any other file may be a template's.
func (w *walker) misplaced(file string, isMarkdown bool) {
	if !isMarkdown && !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(file))) {
		w.skip(file, "it is not a .md file")
		return
	}
	w.problems.Add(schemas.Errorf(schemas.FileStart(w.source.Dir+"/"+file), "this file is not read").
		WithHint("%s/PATH/ holds instructions.md, rules/NAME.md and skills/NAME/SKILL.md; all else is for the whole project, in %s/",
			trellisdir.Folders, trellisdir.Name))
}

// inFolder ties an item to its folder. A skill keeps its name, by which users call it.
func inFolder(typed anyItem, folder string) {
	typed.item().Folder = folder
	rule, isRule := typed.(*Rule)
	if !isRule {
		return
	}
	rule.Name = folderNamespace(folder) + rule.Name
	rule.Local = Scope{rule.Activation, rule.Paths}
	switch rule.Activation {
	case Always:
		rule.Activation, rule.Paths = OnPaths, []string{literalGlob(folder) + "/**"}
	case OnPaths:
		rule.Paths = nil
		for _, glob := range rule.Local.Paths {
			rule.Paths = append(rule.Paths, literalGlob(folder)+"/"+match.RootedGlob(glob))
		}
	case OnRequest:
	}
}

// folderNamespace starts the names of a folder's instructions and rules: "packages/api/". An
// underscore stands for each odd sign, so that app/(auth) and app/auth stay apart.
func folderNamespace(folder string) (namespace string) {
	if folder == "" {
		return ""
	}
	for part := range strings.SplitSeq(folder, "/") {
		if part[0] == '.' { // clients pass over hidden folders
			part = "_" + part[1:]
		}
		namespace += strings.Map(func(r rune) rune {
			if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '-' || r == '.' {
				return unicode.ToLower(r)
			}
			return '_'
		}, part) + "/"
	}
	return namespace
}

// LocalName is the item's name within its folder.
func (i *Item) LocalName() string { return strings.TrimPrefix(i.Name, folderNamespace(i.Folder)) }

// literalGlob matches a folder such as app/[id] in every client's globs, of which not all have
// backslashes. Some split at commas and braces before they match, so those become any one sign.
func literalGlob(folder string) string {
	var glob strings.Builder
	for _, r := range folder {
		switch {
		case strings.ContainsRune(`{},!\`, r):
			glob.WriteByte('?')
		case strings.ContainsRune("[()*?", r):
			glob.WriteString("[" + string(r) + "]")
		default:
			glob.WriteRune(r)
		}
	}
	return glob.String()
}

// listFolders fills in the project's Folders.
func (p *Project) listFolders() {
	for _, rule := range p.Rules {
		if rule.Folder != "" {
			p.Folders = append(p.Folders, rule.Folder)
		}
	}
	for _, skill := range p.Skills {
		if skill.Folder != "" {
			p.Folders = append(p.Folders, skill.Folder)
		}
	}
	slices.Sort(p.Folders)
	p.Folders = slices.Compact(p.Folders)
}

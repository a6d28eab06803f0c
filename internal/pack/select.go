package pack

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// An Omission is a part of the repository that the project does not get.
type Omission struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// A selection is the part of a repository that is vendored.
type selection struct {
	files   []blob
	omitted []Omission
}

// within returns the entries below dir, named from there.
func within(blobs []blob, dir string) (inside []blob) {
	for _, b := range blobs {
		if rest, ok := strings.CutPrefix(b.path, dir+"/"); ok || dir == "" {
			b.path = rest
			inside = append(inside, b)
		}
	}
	return inside
}

func isSourceFolder(name string) bool {
	return slices.Contains([]string{"agents", "skills", "commands", "rules", "guard"}, strings.ToLower(name))
}

func isSkillFile(name string) bool { return strings.EqualFold(path.Base(name), "SKILL.md") }

func isLicence(name string) bool {
	return !strings.Contains(name, "/") && slices.ContainsFunc([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE"},
		func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) })
}

// choose picks the prompts, guardrails and policy of a folder. Skills that lie at its
// top, as in many skills repositories, move into skills/.
func choose(blobs []blob, name string) (selection, error) {
	var s selection
	skillFolders, hasTemplates, mayRunScripts := map[string]bool{}, false, false
	for _, b := range blobs {
		top, _, _ := strings.Cut(b.path, "/")
		if isSkillFile(b.path) && !isSourceFolder(top) && top[0] != '.' && strings.Count(b.path, "/") <= 1 {
			skillFolders[path.Dir(b.path)] = true
		}
		hasTemplates = hasTemplates || strings.HasSuffix(b.path, ".md.tmpl")
		lower := strings.ToLower(b.path)
		mayRunScripts = mayRunScripts || packpin.IsPolicyFile(lower) && !strings.HasPrefix(lower, "permissions")
	}
	seen := map[string]string{}
	for _, b := range blobs {
		original := b.path
		top, _, nested := strings.Cut(b.path, "/")
		isInstructions := !nested && strings.HasPrefix(strings.ToLower(top), "instructions.")
		wanted := nested && isSourceFolder(top) || isInstructions || isLicence(b.path)
		switch {
		case skillFolders["."] && top[0] != '.':
			b.path, wanted = "skills/"+name+"/"+b.path, true
		case skillFolders[top]:
			b.path, wanted = "skills/"+b.path, true
		case packpin.IsPolicyFile(strings.ToLower(b.path)):
			b.path, wanted = strings.ToLower(b.path), true
		case mayRunScripts && packpin.IsScript(b.path):
			wanted = true
		case hasTemplates && top[0] != '.' && slices.Contains([]string{".md", ".txt", ".tmpl"}, path.Ext(b.path)):
			wanted = true // a template may include it
		}
		if why := whyOmitted(b, original, wanted); why != "" {
			s.omitted = append(s.omitted, Omission{original, why})
			continue
		}
		if !wanted || slices.ContainsFunc(strings.Split(b.path, "/"), isGitFileOrLitter) {
			continue
		}
		if !fs.ValidPath(b.path) || strings.ContainsFunc(b.path, isUnportable) {
			return s, fmt.Errorf("the pack has a file whose name some systems refuse: %q", original)
		}
		if twin, clash := seen[strings.ToLower(b.path)]; clash {
			return s, fmt.Errorf("%s and %s would be one file where letter case does not count", twin, original)
		}
		seen[strings.ToLower(b.path)], s.files = original, append(s.files, b)
	}
	return s, nil
}

// isGitFileOrLitter reports whether a name is never vendored: a file that would change how git
// stores the pack, or one such as .DS_Store.
func isGitFileOrLitter(name string) bool {
	gitFiles := []string{".git", ".gitignore", ".gitattributes", ".gitmodules"}
	return trellisdir.IsLitter(name) || slices.Contains(gitFiles, strings.ToLower(name))
}

// whyOmitted says why a file that the user might expect is left out. It is "" for a file that
// is vendored, and for one that has nothing to do with clients.
func whyOmitted(b blob, original string, wanted bool) string {
	name := strings.ToLower(path.Base(original))
	stem := strings.TrimSuffix(strings.TrimPrefix(name, "."), path.Ext(name))
	isData := slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(name))
	atTop := !strings.Contains(original, "/") || slices.Contains([]string{"hooks", ".claude"}, path.Dir(original))
	isPluginManifest := name == "plugin.json" && path.Base(path.Dir(original)) == ".claude-plugin"
	switch {
	case packpin.IsPolicyFile(b.path) && b.isFile():
		return ""
	case wanted && !b.isFile():
		return "it is a link or a submodule"
	case isData && stem == "hooks" && atTop:
		return "a pack's hooks go in hooks.yaml"
	case isData && stem == "mcp" && atTop, wanted && name == ".mcp.json":
		return "a pack's MCP servers go in mcp.yaml"
	case isData && (stem == "permissions" || stem == "settings") && atTop:
		return "a pack's permissions go in permissions.yaml, and it has no settings"
	case isPluginManifest && (wanted || strings.Count(original, "/") == 1):
		return "a pack brings none of the hooks or MCP servers that a manifest may declare"
	case original == "workflow.md":
		return "a project keeps its own workflow"
	}
	return ""
}

// candidates lists the folders of a repository that look like packs.
func candidates(blobs []blob) []string {
	found := map[string]bool{}
	for _, b := range blobs {
		parts := strings.Split(b.path, "/")
		if i := slices.IndexFunc(parts[:len(parts)-1], isSourceFolder); i > 0 {
			found[path.Join(parts[:i]...)] = true
		} else if len(parts) > 1 && i < 0 && packpin.IsPolicyFile(path.Base(b.path)) {
			found[path.Dir(b.path)] = true
		} else if i < 0 && isSkillFile(b.path) && len(parts) > 2 {
			found[path.Join(parts[:len(parts)-2]...)] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// isUnportable reports whether some system refuses a character in file names.
func isUnportable(r rune) bool { return r < ' ' || strings.ContainsRune(`\:*?"<>|`, r) }

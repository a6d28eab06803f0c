package fromtrellis

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An item is one of Trellis's agents, skills or commands, by the name that it has in the source.
type item struct {
	kind spec.Kind
	name string
}

// An itemCopy is one client's file, or folder of a skill, for an item.
type itemCopy struct {
	place  string
	files  []string
	edited bool
}

func (it item) sourceFile() string {
	if it.kind == spec.KindSkill {
		return skillFile(it.name)
	}
	return trellisdir.Name + "/" + it.kind.Folder() + "/" + it.name + ".md"
}

func skillFile(name string) string { return trellisdir.Name + "/skills/" + name + "/SKILL.md" }

// planItems removes every client's copy of each item. The first edited copy goes
// into the source, where it overrides the built-in item.
func (p *planner) planItems() error {
	copies := map[item][]*itemCopy{}
	var items []item
	for _, name := range p.listed {
		it, place, _ := p.layout.classify(name)
		seen := slices.ContainsFunc(copies[it], func(c *itemCopy) bool { return c.place == place })
		if it == (item{}) || seen || !p.inClientFolder(name) || !p.exists(place) {
			continue
		}
		found, err := p.copyAt(place)
		if err != nil {
			return err
		}
		if copies[it] == nil {
			items = append(items, it)
		}
		copies[it] = append(copies[it], found)
	}
	for _, it := range items {
		if err := p.planItem(it, copies[it]); err != nil {
			return err
		}
	}
	return nil
}

// copyAt reads the copy in a file or folder. A file added to a skill's folder counts as an edit.
func (p *planner) copyAt(place string) (*itemCopy, error) {
	files, err := p.filesIn(place)
	return &itemCopy{place, files, slices.ContainsFunc(files, p.isTeamsWork)}, err
}

// isTeamsWork reports whether someone added or edited a file.
func (p *planner) isTeamsWork(name string) bool { return !p.isUnedited(name) && !isJunk(name) }

func (p *planner) filesIn(place string) (files []string, err error) {
	err = fs.WalkDir(p.tree, place, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return err
	})
	return files, err
}

// isJunk spots what Python and file managers leave behind.
func isJunk(name string) bool {
	return path.Ext(name) == ".pyc" || path.Base(name) == ".DS_Store"
}

func (p *planner) planItem(it item, copies []*itemCopy) error {
	var override map[string]file
	for _, c := range copies {
		if !c.edited {
			for _, name := range c.files {
				p.removeUnedited(name)
			}
			continue
		}
		files, err := p.convert(it, c)
		if err == nil && override == nil && p.isFree(files) {
			override = files
			p.keepOverride(it, c, files)
		}
		if err == nil && maps.EqualFunc(files, override, sameText) {
			p.removals = append(p.removals, c.files...)
			continue
		}
		why := "differs from " + it.sourceFile()
		if err != nil {
			why = "cannot be converted (" + err.Error() + ")"
		}
		p.note("the edited %s %s; carry its edits over from %s", c.place, why, inFolder(asideDir, c.place))
		for _, name := range c.files {
			if err := p.setAside(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func sameText(a, b file) bool {
	return bytes.Equal(lock.WithLF(a.content), lock.WithLF(b.content))
}

// isFree reports whether files can be written without changing what is there.
func (p *planner) isFree(files map[string]file) bool {
	for name, wanted := range files {
		existing, err := p.read(name)
		differs := p.exists(name) && (err != nil || !sameText(existing, wanted))
		if differs || p.exists(name+".tmpl") {
			return false
		}
	}
	return true
}

func (p *planner) keepOverride(it item, c *itemCopy, files map[string]file) {
	maps.Copy(p.writes, files)
	p.step("keep the edited %s as %s", c.place, it.sourceFile())
	p.noteLeftovers(it.sourceFile(), string(files[it.sourceFile()].content))
}

// convert returns the source files for one client's copy of an item.
func (p *planner) convert(it item, c *itemCopy) (map[string]file, error) {
	files := map[string]file{}
	for _, name := range slices.DeleteFunc(slices.Clone(c.files), isJunk) {
		f, err := p.read(name)
		if err != nil {
			return nil, err
		}
		target := it.sourceFile()
		switch within := strings.TrimPrefix(name, c.place); {
		case it.kind == spec.KindSkill:
			target = path.Dir(target) + within
		case within != "" && within != "/SKILL.md":
			return nil, errCommandWithFiles
		default:
			if f.content, err = p.canonical(it, name, f.content); err != nil {
				return nil, err
			}
		}
		if path.Ext(target) == ".md" {
			f.content = []byte(p.rewriteCalls(string(f.content)))
		}
		files[target] = f
	}
	return files, nil
}

// builtinManifest returns the `context` key of the built-in agent with that name, or "".
func builtinManifest(agent string) string {
	source, _ := fs.ReadFile(spec.Builtin().FS, "agents/"+agent+".md")
	_, rest, _ := strings.Cut(string(source), "\ncontext: ")
	manifest, _, _ := strings.Cut(rest, "\n")
	return manifest
}

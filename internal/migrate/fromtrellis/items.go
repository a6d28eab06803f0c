package fromtrellis

import (
	"bytes"
	"errors"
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
	// retired is true if only older versions of Trellis had it.
	retired bool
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

// planItems removes every client's copy of each item. Edited copies go into the
// source, where they override the built-in item.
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
	files = slices.DeleteFunc(files, func(name string) bool { return p.ours[name] })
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
	var edited []*itemCopy
	for _, c := range copies {
		switch {
		case !c.edited:
			for _, name := range c.files {
				p.removeUnedited(name)
			}
		case it.retired:
			p.note("%s is left as it is: it is from an older Trellis, and was edited", c.place)
		default:
			edited = append(edited, c)
		}
	}
	if it.kind == spec.KindAgent && !p.catchingUp && !p.editedAlikeForAll(it, edited) {
		return p.planAgentVersions(it, edited)
	}
	for _, c := range edited {
		files, err := p.convert(it, c)
		if err := p.moveToSource(c, it.sourceFile(), files, err); err != nil {
			return err
		}
	}
	return nil
}

// moveToSource replaces an edited copy by the source files that it converts to, of which
// main is the one with its header. If the conversion failed, or the source has another
// version, the copy is set aside.
func (p *planner) moveToSource(c *itemCopy, main string, files map[string]file, failure error) error {
	why := "differs from " + main
	switch {
	case p.catchingUp:
		why = "gives way to the team's"
	case failure != nil:
		why = "cannot be converted (" + failure.Error() + ")"
	case p.isFree(files):
		if _, planned := p.writes[main]; !planned {
			p.step("keep the edited %s as %s", c.place, main)
			p.noteLeftovers(main, string(files[main].content))
		}
		maps.Copy(p.writes, files)
		p.removals = append(p.removals, c.files...)
		return nil
	}
	p.note("the edited %s %s; carry its edits over from %s", c.place, why, p.aside(c.place))
	for _, name := range c.files {
		if err := p.setAside(name); err != nil {
			return err
		}
	}
	return nil
}

func sameText(a, b file) bool {
	return bytes.Equal(lock.WithLF(a.content), lock.WithLF(b.content))
}

// isFree reports whether files can be written without changing what is there or is planned.
func (p *planner) isFree(files map[string]file) bool {
	for name, wanted := range files {
		existing, err := p.read(name)
		differs := p.exists(name) && (err != nil || !sameText(existing, wanted))
		if planned, ok := p.writes[name]; ok {
			differs = !sameText(planned, wanted)
		}
		if differs || p.exists(name+".tmpl") {
			return false
		}
	}
	return true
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
	if _, hasMain := files[it.sourceFile()]; hasMain {
		return files, it.repair(files)
	}
	if !p.exists(it.sourceFile()) { // or else an interrupted run has moved it
		return nil, errors.New("it has no " + path.Base(it.sourceFile()))
	}
	return files, nil
}

package migrate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A clientCopy is one file of an agent, skill, command or rule, with what the
// source needs in order to give that file back.
type clientCopy struct {
	candidate
	*view.Item
	// folder is the sub-folder that it is for, or "".
	folder string
	// paths are all those under which clients find it, through links.
	paths []string
	// readers are the clients that find it, and owners those whose own place it is in.
	readers, owners []string
	source          *document.Document
	assets          []spec.Asset
	// files are the real paths of it and of its assets.
	files []string

	// kept records its place. Overrides restore its header once that is not enough,
	// and alone gives it a source of its own if even those are not.
	kept, alone bool
	overrides   spec.Fields
	// unshared is set once the source cannot say what the header limits, and setAsideIn is the trial that found so.
	unshared   bool
	setAsideIn *trial
}

// gatherItems makes a copy of each file that some client finds in a folder.
func (im *importer) gatherItems(f *folder) {
	var copies []*clientCopy
	byFile := map[string]*clientCopy{}
	for _, client := range f.clients {
		for _, it := range slices.Concat(client.Items, client.Hidden) {
			c := byFile[it.Real]
			if c == nil || it.Embedded {
				c = &clientCopy{Item: it, folder: f.path}
				byFile[it.Real], copies = c, append(copies, c)
			} else if it.Path == it.Real { // the file has the format of the place that it really is in
				c.Item = it
			}
			c.paths, c.readers = text.AppendNew(c.paths, it.Path), text.AppendNew(c.readers, client.Platform.Name)
			if it.Target != nil && slices.Contains(client.Platform.TargetOf(it.Kind).AlsoReads, it.Target.Folder()) {
				continue
			}
			c.owners = text.AppendNew(c.owners, client.Platform.Name)
			im.seen[it.Path] = true
			for _, file := range it.Beside {
				im.seen[file.Path] = true
			}
		}
	}
	copies = slices.DeleteFunc(copies, func(c *clientCopy) bool { return im.owns(c.Real, lock.Whole) })
	for i, objection := range parallel.Map(copies, im.readCopy) {
		c := copies[i]
		switch {
		case c.owners == nil || !slices.ContainsFunc(c.paths, im.includes):
			c.left = true
		case im.rulesync.takesOutput(c):
			continue
		case objection != "":
			im.leave(&c.candidate, objection)
		default:
			im.use(c.owners...)
		}
		im.items.add(c)
	}
}

// readCopy fills a copy in, and says why it cannot go into the source, or "".
func (im *importer) readCopy(c *clientCopy) (objection string) {
	c.path, c.files, c.source = c.Path, []string{c.Real}, c.Source()
	if c.Embedded {
		c.what = fmt.Sprintf("the %s %s: ", c.Kind, c.Name)
		return "the source generates files, and this is defined among the settings"
	}
	objection = cmp.Or(im.folderObjection(c), im.objection(withinFolder(c.folder, c.File)), im.linkedSkillObjection(c))
	if objection != "" {
		return objection
	}
	if objection = im.generatedObjection(c.Page.Lead + strings.TrimSpace(c.Page.Body)); objection != "" {
		return objection
	}
	if err := im.readAssets(c); err != nil {
		return err.Error()
	}
	if err := CheckSecrets(c.Page, c.assets); err != nil {
		return err.Error()
	}
	ownKeys := []string{"platforms", "places", "overrides"}
	if c.Kind == spec.KindCommand || c.Kind == spec.KindRule { // these are known by their paths
		ownKeys = append(ownKeys, "name")
	}
	for _, key := range ownKeys {
		if c.source.Has(key) && c.Kind == spec.KindSkill {
			return "its header has " + key + ", which means something else in the source"
		}
		c.source.Remove(key)
	}
	// In a sub-folder the client may read a rule's paths from the root, and the source would not.
	c.unshared = c.folder != "" && c.Kind == spec.KindRule && c.Platform.Folders.PathsFromRoot
	c.kept = c.folder != "" || !c.hasUsualPlace() || im.mayMove(c)
	return ""
}

// readAssets finds the files beside a skill. Those that git ignores stay the team's.
func (im *importer) readAssets(c *clientCopy) error {
	folder := path.Dir(c.Path) + "/"
	for _, file := range c.Beside {
		name := strings.TrimPrefix(file.Path, folder)
		// The source would take such a file for the skill itself.
		if im.isIgnored(file.Real) || strings.HasPrefix(strings.ToUpper(name), "SKILL.M") {
			continue
		}
		if file.Real != path.Dir(c.Real)+"/"+name {
			return fmt.Errorf("its file %s is a link to %s, which may have other uses", name, file.Real)
		}
		if slices.Contains(im.textLinks, file.Real) {
			return fmt.Errorf("its file %s cannot be read: %s", name, git.LinkAsTextReason)
		}
		content, info, err := fsx.HoldOrStore(im.Tree, file.Real, trellisdir.MaxAssetBytes, &im.heldBytes)
		if err != nil {
			return fmt.Errorf("its file %s cannot be read: %s", name, Reason(err))
		}
		c.assets = append(c.assets, spec.Asset{Path: name, Content: content, Executable: info.Mode()&0o100 != 0})
		c.files = append(c.files, file.Real)
	}
	return nil
}

// hasUsualPlace reports whether the copy's name and path may be the ones that we
// would choose. The proof finds the other cases, at the cost of one more draft.
func (c *clientCopy) hasUsualPlace() bool {
	plain := func(name string) bool { return spec.Slug(c.Kind, name) == name }
	if c.Kind == spec.KindSkill {
		return plain(c.Name) && c.Page.Text("name") == c.Name && c.Page.Text("description") != "" && path.Base(c.Path) == "SKILL.md"
	}
	return len(c.paths) == 1 && c.Platform.TargetOf(c.Kind).PathFor(c.Name) == c.Path &&
		!slices.ContainsFunc(strings.Split(c.Name, "/"), func(part string) bool { return !plain(part) }) &&
		(c.Kind != spec.KindAgent || c.source.Text("description") != "")
}

// mayMove reports whether enabling another client could take a copy out of its usual
// place, because its own clients would make do with the other's.
func (im *importer) mayMove(c *clientCopy) bool {
	if c.Kind != spec.KindSkill {
		return c.Target.Borrows || c.Kind == spec.KindRule && !c.isShared()
	}
	return !slices.ContainsFunc(im.all, func(p *platforms.Platform) bool {
		return slices.Contains(c.owners, p.Name) && p.Skill.AlsoReads == nil && strings.HasPrefix(c.Path, p.Skill.Folders[0]+"/")
	})
}

// isShared reports whether the other clients get the item too. Always-on text and
// manual rules stay where they are, as does an agent that is off or has only settings.
func (c *clientCopy) isShared() bool {
	if c.unshared {
		return false
	}
	switch c.Kind {
	case spec.KindRule:
		activation, _ := c.Scope()
		return activation == spec.OnPaths && !c.IsAlwaysOn()
	case spec.KindAgent:
		return c.InSourceFormat() || c.Page.Get("disable") != true && strings.TrimSpace(c.Page.Body) != ""
	}
	return true
}

// differences returns the overrides that turn a rendered header into the team's.
func differences(theirs, rendered *document.Document) (overrides spec.Fields) {
	for _, e := range theirs.Entries {
		ours := rendered.Get(e.Key)
		if e.Value == nil || sameValue(ours, e.Value) {
			continue
		}
		// An override is laid over a map key by key, so it must remove our other keys.
		value := e.Value
		for _, field := range rendered.Fields(e.Key) {
			if wanted, isMap := value.(spec.Fields); isMap && wanted.Index(field.Key) < 0 {
				value = wanted.With(field.Key, nil)
			}
		}
		overrides = append(overrides, spec.Field{Key: e.Key, Value: value})
	}
	for _, e := range rendered.Entries {
		if !theirs.Has(e.Key) {
			overrides = append(overrides, spec.Field{Key: e.Key})
		}
	}
	return overrides
}

func sameValue(a, b any) bool {
	if one, isText := a.(string); isText {
		other, bothText := b.(string)
		return bothText && sameText(one, other)
	}
	return text.JSON(a) == text.JSON(b)
}

func sameText(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// trimmed drops the blank lines around a text, and ends it with one line end.
func trimmed(text string) string {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	return strings.Trim(text, "\n") + "\n"
}

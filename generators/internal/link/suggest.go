package link

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// suggest looks for the file in other folders, and then for a like name in its own.
func (c *checker) suggest(dead schemas.Diagnostic, base, typed string, to target) schemas.Diagnostic {
	if found := c.elsewhere(typed, to); found != "" {
		if !to.fromRoot {
			found, _ = filepath.Rel(base, found) // both start at the root
		}
		return dead.WithHint("did you mean %q?", filepath.ToSlash(found))
	}
	var names []string
	for _, asset := range c.assetsOf(to.item) {
		if path.Dir(asset.Path) == path.Dir(to.inner) {
			names = append(names, path.Base(asset.Path))
		}
	}
	entries, _ := fs.ReadDir(c.files, path.Dir(to.path))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if nearest := schemas.Nearest(path.Base(typed), names); nearest != "" {
		folder, _ := path.Split(strings.TrimSuffix(typed, "/"))
		return dead.WithHint("did you mean %q?", folder+nearest)
	}
	if to.item != nil && strings.HasPrefix(to.item.Source, trellisdir.Name+"/") {
		return dead.WithHint("add %s, or correct the path", path.Join(path.Dir(to.item.Source), to.inner))
	}
	return dead.WithHint("it is looked for at %s; correct the path, or remove it", to.path)
}

// elsewhere finds a missing file from the root, in another letter case, or in another folder of its skill.
func (c *checker) elsewhere(typed string, to target) string {
	if rooted := path.Join("/", typed)[1:]; rooted != "" && c.holds(c.lookUp(&spec.Item{}, rooted)) {
		return rooted
	}
	if found := c.inAnyCase(to.path); found != "" {
		return found
	}
	for _, asset := range c.assetsOf(to.item) {
		if path.Base(asset.Path) == path.Base(typed) {
			return path.Join(strings.TrimSuffix(to.path, to.inner), asset.Path)
		}
	}
	return ""
}

// inAnyCase spells a path as the disk does, since one that was written on macOS may work only there.
func (c *checker) inAnyCase(name string) string {
	found := "."
	for part := range strings.SplitSeq(name, "/") {
		entries, _ := fs.ReadDir(c.files, found) // what cannot be listed holds no suggestion
		i := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), part) })
		if i < 0 {
			return ""
		}
		found = path.Join(found, entries[i].Name())
	}
	if found == name { // a link to nothing
		return ""
	}
	return found
}

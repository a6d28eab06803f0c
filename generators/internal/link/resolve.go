package link

import (
	"cmp"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// homeFolder is where the source's format has its items. Paths in a source are written as if it lay there.
const homeFolder = ".claude"

// A target is what a path means.
type target struct {
	// path is from the project root. It is empty if the text is to stay as it is.
	path string
	// item is set if the path is one of an item's files. Then inner is the part within a skill's folder.
	item  *spec.Item
	inner string
	// fromRoot is true if the text gives the path from the root, and not from its own folder.
	fromRoot bool
}

// homeOf is an item's file, or a skill's folder, as the source names it.
func homeOf(item *spec.Item) string {
	if item.Kind == spec.KindSkill {
		return path.Join(item.Folder, homeFolder, item.Kind.Folder(), item.Name)
	}
	return path.Join(item.Folder, homeFolder, item.Kind.Folder(), item.LocalName()+".md")
}

// isAtHome reports whether a path lies where the source's format has an item.
func isAtHome(item *spec.Item, name string) bool {
	return strings.HasPrefix(name, path.Join(item.Folder, homeFolder)+"/")
}

// baseOf is the folder from which an item's relative paths are read.
func baseOf(item *spec.Item) string {
	switch {
	case item.HasPlaces():
		atHome := func(place string) bool { return isAtHome(item, place) }
		return path.Dir(item.Places[max(0, slices.IndexFunc(item.Places, atHome))])
	case item.Kind == spec.KindInstructions:
		return cmp.Or(item.Folder, ".")
	case item.Kind == spec.KindSkill:
		return homeOf(item)
	}
	return path.Dir(homeOf(item))
}

// index lists the items by every path that names them. Most projects never need it.
func (l *Linker) index() map[string][]*spec.Item {
	if l.byPath != nil {
		return l.byPath
	}
	l.byPath = map[string][]*spec.Item{}
	for _, item := range l.Project.Items() {
		if item.Kind == spec.KindInstructions {
			continue
		}
		names := []string{homeOf(item)}
		if inSource, own := strings.CutPrefix(item.Source, trellisdir.Name+"/"+item.Kind.Folder()+"/"); own {
			names = append(names, ownPath(item, path.Join(homeFolder, item.Kind.Folder(), strings.TrimSuffix(inSource, ".tmpl"))))
		}
		if item.Kind == spec.KindSkill && item.Folder != "" { // a mention may start in that folder
			names = append(names, strings.TrimPrefix(homeOf(item), item.Folder+"/"))
		}
		for _, place := range item.Places {
			names = append(names, ownPath(item, place))
		}
		for _, name := range slices.Compact(names) {
			l.byPath[name] = append(l.byPath[name], item)
		}
	}
	return l.byPath
}

// ownPath is the folder of a skill's file, and any other item's file itself.
func ownPath(item *spec.Item, file string) string {
	if item.Kind == spec.KindSkill {
		return path.Dir(file)
	}
	return file
}

// lookUp finds the item that a path from the root belongs to.
func (l *Linker) lookUp(from *spec.Item, name string) target {
	for at := name; strings.Contains(at, "/"); at = path.Dir(at) {
		items := l.index()[at]
		if len(items) == 0 || at != name && items[0].Kind != spec.KindSkill {
			continue
		}
		// Namesakes are versions for different platforms, so one that shares a platform is meant.
		i := slices.Index(items, from)
		if i < 0 {
			i = slices.IndexFunc(items, func(item *spec.Item) bool { return l.Audience(item)&l.Audience(from) != 0 })
		}
		return target{path: name, item: items[max(0, i)], inner: strings.TrimPrefix(name[len(at):], "/")}
	}
	return target{path: name}
}

// resolve says what a path means in a text of an item that is read from base. It
// looks only at the source, so that no other file's presence can change an output.
func (l *Linker) resolve(item *spec.Item, base string, f form, typed string) target {
	typed = unescaped(typed)
	beside, rooted := path.Join(base, typed), path.Clean(typed)
	isRule := item.Kind == spec.KindRule || item.Kind == spec.KindInstructions
	switch {
	case f == mention, f == fileImport && !isRule && !strings.HasPrefix(typed, "../"):
		// A prompt's @path is read from the working folder.
	case !fs.ValidPath(beside):
		return target{}
	case isExplicit(typed), base == ".", f == fileImport && isRule && l.Project.Config.Personal:
		return l.lookUp(item, beside)
	case item.Kind == spec.KindInstructions && base == item.Folder:
		return l.lookUp(item, beside)
	case f == fileImport && item.HasPlaces() && (item.Kind == spec.KindInstructions || isAtHome(item, base)):
		return l.lookUp(item, beside)
	default:
		// People also write paths from the root, and a model finds those from any copy.
		if found := l.lookUp(item, beside); found.item != nil && (found.item != item || l.lookUp(item, rooted).item == nil) {
			return found
		}
	}
	found := l.lookUp(item, rooted)
	if found.item == nil && f == mention {
		found = l.inOwnSkill(item, rooted)
	}
	found.fromRoot = true
	return found
}

// inOwnSkill recognises a skill's own file under any client's folder, from which the skill may have moved.
func (l *Linker) inOwnSkill(item *spec.Item, name string) target {
	folder, inner, found := strings.Cut(name, "/"+spec.KindSkill.Folder()+"/"+item.Name+"/")
	if found && folder != trellisdir.Name && !strings.Contains(folder, "/") &&
		slices.ContainsFunc(l.assetsOf(item), func(asset spec.Asset) bool { return asset.Path == inner }) {
		return target{path: name, item: item, inner: inner}
	}
	return target{path: name}
}

func (l *Linker) assetsOf(item *spec.Item) []spec.Asset {
	if l.assets == nil {
		l.assets = map[*spec.Item][]spec.Asset{}
		for _, skill := range l.Project.Skills {
			l.assets[&skill.Item] = skill.Assets
		}
	}
	return l.assets[item]
}

// commandNamed finds the command of a /ns:name for a platform, or returns nil.
func (l *Linker) commandNamed(typed, platform string) *spec.Item {
	name := path.Join(homeFolder, spec.KindCommand.Folder(), strings.ReplaceAll(typed, ":", "/")+".md")
	for _, item := range l.index()[name] {
		if item.Targets(platform) {
			return item
		}
	}
	return nil
}

// unescaped reads the %20 and its like in a link.
func unescaped(typed string) string {
	if decoded, err := url.PathUnescape(typed); err == nil {
		return decoded
	}
	return typed
}

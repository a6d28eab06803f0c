package spec

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

//go:embed builtin
var builtinFiles embed.FS

// BuiltinDir is how sources and diagnostics name the built-in pack.
const BuiltinDir = "(built-in)"

// Builtin returns the built-in pack.
func Builtin() trellisdir.Source {
	files, _ := fs.Sub(builtinFiles, "builtin") // the name is valid
	return trellisdir.Source{FS: files, Dir: BuiltinDir}
}

// BuiltinItems lists the items of the built-in pack.
func BuiltinItems() []*Item {
	l := &loader{project: new(Project)}
	l.project.Config, _ = ReadConfig(embed.FS{}) // the defaults
	return itemsOf(l.readSource(Builtin()))
}

// items loads the project's items, then those of each pack and of the
// built-in pack whose names are still free.
func (l *loader) items(packs []trellisdir.Source) {
	own := fsx.Sub(l.root, trellisdir.Name)
	sources := append([]trellisdir.Source{{FS: own, Dir: trellisdir.Name}}, packs...)
	if l.project.Config.Builtin {
		sources = append(sources, Builtin())
	}
	taken := map[identity]*Item{}
	for _, source := range sources {
		read := l.readSource(source)
		l.checkDuplicates(read)
		if source.Dir == BuiltinDir {
			read = l.fitBuiltin(read, taken)
		}
		read = slices.DeleteFunc(read, func(typed anyItem) bool { return taken[typed.item().identity()] != nil })
		for _, typed := range read {
			taken[typed.item().identity()] = typed.item()
			l.project.add(typed)
		}
	}
	sortItems(l.project.Agents)
	sortItems(l.project.Skills)
	sortItems(l.project.Commands)
	sortItems(l.project.Rules)
	l.project.listFolders()
}

// fitBuiltin ties the built-in items to the project's. An agent that replaces a built-in one keeps
// its task context, on which the workflow counts. The built-in instructions only point to the
// workflow, so they go if there is none.
func (l *loader) fitBuiltin(builtin []anyItem, taken map[identity]*Item) []anyItem {
	for _, typed := range builtin {
		if original, isAgent := typed.(*Agent); isAgent && taken[original.identity()] != nil {
			for _, own := range l.project.Agents {
				if own.Name == original.Name && own.Context == "" {
					own.Context = original.Context
				}
			}
		}
	}
	return slices.DeleteFunc(builtin, func(typed anyItem) bool {
		return typed.item().Kind == KindInstructions && !fsx.ExistsIn(l.root, trellisdir.Workflow)
	})
}

type identity struct {
	kind Kind
	name string
}

func (i *Item) identity() identity { return identity{i.Kind, i.Name} }

func (l *loader) readSource(source trellisdir.Source) []anyItem {
	type result struct {
		typed    anyItem
		problems schemas.Diagnostics
	}
	w := walker{source: source}
	files := w.discover()
	l.problems.Add(w.problems...)
	var items []anyItem
	for _, read := range parallel.Map(files, func(file itemFile) result {
		r := itemReader{itemFile: file, config: &l.project.Config, heldBytes: &l.heldBytes, listed: w.listed}
		typed := r.read()
		if typed != nil && file.folder != "" {
			inFolder(typed, file.folder)
		}
		return result{typed, r.problems}
	}) {
		l.problems.Add(read.problems...)
		if read.typed == nil {
			continue
		}
		// A pack's instructions are added to the project's, so they need a name of their own.
		if item := read.typed.item(); item.Kind == KindInstructions && source.Dir != trellisdir.Name {
			item.Name += "-" + Slug(KindRule, path.Base(source.Dir))
		}
		items = append(items, read.typed)
	}
	return items
}

// checkDuplicates allows one name twice only for different platforms.
func (l *loader) checkDuplicates(items []anyItem) {
	seen := make(map[identity][]*Item, len(items))
	for _, typed := range items {
		item := typed.item()
		namesakes := seen[item.identity()]
		if i := slices.IndexFunc(namesakes, item.Clashes); i >= 0 {
			l.problems.Add(
				schemas.Errorf(item.Header.At("name"), "the %s %q is also defined in %s", item.Kind, item.Name, namesakes[i].Source).
					WithHint("rename one, or give them different platforms"),
			)
			continue
		}
		seen[item.identity()] = append(namesakes, item)
	}
}

// Clashes reports whether two items claim one name on some platform.
func (i *Item) Clashes(other *Item) bool {
	return i.identity() == other.identity() &&
		(i.Platforms == nil || other.Platforms == nil || slices.ContainsFunc(i.Platforms, other.Targets))
}

func (p *Project) add(typed anyItem) {
	switch typed := typed.(type) {
	case *Agent:
		p.Agents = append(p.Agents, typed)
	case *Skill:
		p.Skills = append(p.Skills, typed)
	case *Command:
		p.Commands = append(p.Commands, typed)
	case *Rule:
		p.Rules = append(p.Rules, typed)
	}
}

// sortItems orders by name, with instructions before rules.
func sortItems[T anyItem](items []T) {
	slices.SortStableFunc(items, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.item().Kind, b.item().Kind), cmp.Compare(a.item().Name, b.item().Name))
	})
}

package spec

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A PackContent is what a pack brings to a project.
type PackContent struct {
	Items []*Item
	Guard guardrules.Set
	// Limits are its denies and asks, which hold without being accepted.
	Limits []Permission
	// Grants are what it would run or allow, once accepted.
	Grants []packpin.Grant
	// Withheld names the keys and entries that Load leaves out, as "FILE: KEY".
	Withheld []string
}

// InspectPack reads and validates a pack by itself. Its templates see config, and are
// rendered for each of the platforms.
func InspectPack(source trellisdir.Source, config Config, platforms []string) (PackContent, schemas.Diagnostics) {
	l := &loader{project: &Project{Config: config}}
	read := l.readSource(source)
	l.checkDuplicates(read)
	content := PackContent{Items: itemsOf(read), Grants: guardrules.PackCommands(source)}
	for _, typed := range read {
		content.Grants = append(content.Grants, promptCommands(typed, platforms)...)
	}
	for _, item := range content.Items {
		for _, key := range item.withhold() {
			content.Withheld = append(content.Withheld, strings.TrimPrefix(item.Source, source.Dir+"/")+": "+key)
		}
	}
	policy := l.readPolicy(source)
	content.Limits, content.Grants = policy.limits, append(content.Grants, policy.grants()...)
	content.Withheld = append(content.Withheld, policy.withheld...)
	var invalidRules schemas.Diagnostics
	content.Guard, invalidRules = guardrules.LoadPack(source)
	return content, append(l.problems, invalidRules...).Sorted()
}

// confinePacks strips hooks, MCP servers and permissions from the headers of
// packs' items, and shell commands that are not accepted from their text.
func (l *loader) confinePacks() {
	for _, pack := range l.pins {
		l.switchOffCommands(pack)
	}
	for _, item := range l.project.Items() {
		if packpin.Holds(item.Source) {
			item.withhold()
		}
	}
}

// withhold removes the keys that run or grant something, and returns them. Of
// native fields, which could be anything, only a model stays.
func (i *Item) withhold() (keys []string) {
	remove := func(fields Fields, prefix string, unsafe func(Field) bool) Fields {
		return slices.DeleteFunc(fields, func(field Field) bool {
			if unsafe(field) {
				keys = append(keys, prefix+field.Key)
			}
			return unsafe(field)
		})
	}
	if i.HasPlaces() { // they are files of the pack's own repository
		keys, i.Places, i.Typed = append(keys, "places"), nil, nil
	}
	i.Fields = remove(i.Fields, "", func(field Field) bool {
		key := text.FoldName(field.Key)
		if key == "permissionmode" {
			return field.Value != "plan"
		}
		return slices.Contains([]string{"hooks", "mcpservers", "allowedtools", "permissions", "permission"}, key)
	})
	for _, platform := range slices.Sorted(maps.Keys(i.Overrides)) {
		i.Overrides[platform] = remove(
			i.Overrides[platform],
			"overrides."+platform+".",
			func(field Field) bool { return field.Key != "model" },
		)
	}
	return keys
}

// packs returns the vendored packs, in order of precedence.
func (l *loader) packs() []trellisdir.Source {
	packs, problems := packpin.Load(l.root)
	l.problems.Add(problems...)
	l.pins = packs
	var sources []trellisdir.Source
	for _, pack := range packs {
		if err := pack.Verify(); err != nil {
			l.problems.Add(schemas.Errorf(pack.At, "%v", err).
				WithHint(
					"`trellis-gen pack update %s --pinned` restores it; to change an item, copy it into %s/",
					pack.Name,
					trellisdir.Name,
				))
		}
		sources = append(sources, pack.Source)
	}
	entries, _ := fs.ReadDir(l.root, trellisdir.Packs) // most projects have none
	for _, entry := range entries {
		pinned := slices.ContainsFunc(packs, func(p packpin.Pack) bool { return p.Name == entry.Name() })
		if entry.IsDir() && !pinned && !problems.HasErrors() && entry.Name()[0] != '.' {
			l.problems.Add(
				schemas.Warnf(
					schemas.FileStart(trellisdir.Packs+"/"+entry.Name()),
					"this folder is not read, since %s does not list it",
					trellisdir.PackPins,
				).
					WithHint(
						"add a pack with `trellis-gen pack add`",
					),
			)
		}
	}
	return sources
}

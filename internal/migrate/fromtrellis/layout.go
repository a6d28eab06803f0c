package fromtrellis

import (
	_ "embed" // for the layout
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/spec"
)

//go:embed layout.toml
var layoutText string

// A layout says where Trellis puts its files. layout.toml holds it, and explains each key.
type layout struct {
	Instructions, Settings, Setups []string
	Items, Commands, Plugins       []string
	Retired                        []string
	BareCommands                   []string `toml:"bare_commands"`
	ProgramFolders                 []string `toml:"program_folders"`
	HookScripts                    []string `toml:"hook_scripts"`
	PluginEntries                  []string `toml:"plugin_entries"`
	NativeHeaders                  []string `toml:"native_headers"`
	Folders, Scripts, Renamed      map[string]string
	Kinds                          map[string]spec.Kind
}

// classify finds the item of a file in a client's item folder, and the file or
// folder that holds it. The item is zero if Trellis has none of that name.
func (l *layout) classify(name string) (it item, place string, inItemFolder bool) {
	parts := strings.Split(name, "/")
	if len(parts) < 3 || l.Kinds[parts[1]] == "" {
		return item{}, "", false
	}
	kind, place := l.Kinds[parts[1]], name
	own, _, _ := strings.Cut(strings.Join(parts[2:], "-"), ".")
	if kind == spec.KindSkill {
		own, place = parts[2], path.Join(parts[:3]...)
	}
	short, prefixed := strings.CutPrefix(own, "trellis-")
	namedLikeCommand := prefixed || slices.Contains(l.BareCommands, path.Dir(name))
	switch {
	case kind != spec.KindAgent && slices.Contains(l.Commands, short) && namedLikeCommand:
		it = item{kind: spec.KindCommand, name: "trellis/" + short}
	case kind != spec.KindCommand && slices.Contains(l.Items, own):
		it = item{kind: kind, name: own}
	case slices.Contains(l.Retired, short):
		it = item{kind: kind, name: own, retired: true}
	}
	return it, place, true
}

func (l *layout) isSettings(name string) bool { return slices.Contains(l.Settings, path.Base(name)) }

// findByName lists the files in clients' folders whose names show them to be Trellis's.
func (l *layout) findByName(tree *fsx.Tree) (names []string) {
	for folder := range l.Folders {
		for _, pattern := range []string{"/*/*", "/*/*/*", "/*/trellis*/*/*", "/*/trellis*/*/*/*"} {
			found, _ := fs.Glob(tree, folder+pattern) // the pattern is valid
			names = append(names, found...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		it, _, _ := l.classify(name)
		isItem := it != item{} && !it.retired && strings.Contains(name, "trellis")
		if !isItem && !l.isHookProgram(name) {
			return true
		}
		info, err := tree.Stat(name)
		return err != nil || info.IsDir()
	})
}

// isHookProgram reports whether a file has the name of one of Trellis's hook
// scripts or plugins.
func (l *layout) isHookProgram(name string) bool {
	_, inFolder, _ := strings.Cut(name, "/")
	return slices.Contains(l.PluginEntries, inFolder) || slices.Contains(l.Plugins, inFolder) ||
		path.Base(path.Dir(name)) == "hooks" && slices.Contains(l.HookScripts, path.Base(name))
}

// belongsToTeam reports whether a file in a client's folder is the team's own,
// even if Trellis lists it. All of Trellis's programs contain the word "trellis".
func (l *layout) belongsToTeam(name string, content []byte) bool {
	_, inClientFolder := l.Folders[topFolder(name)]
	if !inClientFolder || l.isSettings(name) || slices.Contains(l.Instructions, name) {
		return false
	}
	mentionsTrellis := strings.Contains(strings.ToLower(name+string(content)), "trellis")
	if it, _, inItemFolder := l.classify(name); inItemFolder {
		return it == item{} || it.retired && !mentionsTrellis // a team may well have its own "plan"
	}
	isProgram := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(dir string) bool {
		return slices.Contains(l.ProgramFolders, dir)
	})
	return !mentionsTrellis || !isProgram && !slices.Contains(l.Setups, name)
}

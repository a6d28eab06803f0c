package trust

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// Clients spell a folder in their own ways: on Windows in lower case, with forward slashes, or
// in the long form that starts with \\?\.

// pathSpelling returns a function that gives all spellings of a path one form, on the disk of
// the project at root.
func pathSpelling(root string) func(string) string {
	ignoresCase := fsx.IgnoresCase(filepath.Join(root, trellisdir.Name))
	return func(path string) string {
		path = filepath.ToSlash(strings.TrimPrefix(path, `\\?\`))
		if ignoresCase {
			return strings.ToLower(path)
		}
		return path
	}
}

// same reports whether a recorded key or value is the wanted one, or the same path.
func (r *records) same(recorded, wanted string) bool {
	return recorded == wanted || filepath.IsAbs(wanted) && r.spelling(recorded) == r.spelling(wanted)
}

// lookup is hook.Lookup that takes any spelling of a key which is a path.
func (r *records) lookup(value any, keys []string) any {
	for _, wanted := range keys {
		if table, _ := value.(map[string]any); table[wanted] == nil && filepath.IsAbs(wanted) {
			recorded := slices.Sorted(maps.Keys(table))
			if i := slices.IndexFunc(recorded, func(key string) bool { return r.same(key, wanted) }); i >= 0 {
				wanted = recorded[i]
			}
		}
		value = hook.Lookup(value, wanted)
	}
	return value
}

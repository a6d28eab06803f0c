package platforms

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A description is a valid platform.toml, with all that it inherits merged in.
type description struct {
	values table
	// ancestors are the platforms that it extends, the nearest first.
	ancestors []folder
	// own is true for a platform of the project's own. See isOwn.
	own bool
}

// describe reads the project's file for a platform, else the built-in one.
// Children are the platforms whose `extends` led here.
func (c *Catalog) describe(name string, children []string) (description, error) {
	path := projectFile(name)
	source, err := fsx.ReadFile(c.project, path, schemas.MaxDocumentBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist) && isBuiltin(name):
		return describeBuiltin(name)
	case errors.Is(err, fs.ErrNotExist) && slices.Contains(c.Names(), name):
		return description{}, schemas.Diagnostics{schemas.Errorf(schemas.FileStart(path), "this file is missing").
			WithHint("`trellis-gen eject PLATFORM` gives one to start from")}
	case errors.Is(err, fs.ErrNotExist):
		return description{}, fmt.Errorf("unknown platform %q", name)
	case err != nil:
		return description{}, err
	}
	file, problems := parseTOML(path, source)
	if problems != nil {
		return description{}, problems
	}
	upgradeFirstFormat(file.values)
	own := isOwn(name, file.values)
	found, err := c.inherit(name, file, children)
	if err != nil {
		return description{}, err
	}
	// The parent is valid by itself, so any fault in the merged values is this file's.
	file.values, found.own = found.values, own
	doc, problems := file.check("platform", &found.values)
	if !problems.HasErrors() {
		problems = checkValues(doc, found.values)
	}
	return found, problems.Err()
}

func isBuiltin(name string) bool {
	_, err := fs.Stat(builtin, name+"/"+dataFile)
	return err == nil
}

// describeBuiltin skips validation, which a test does, since every hook call
// comes here. The parent is the built-in one too: a project that changes one
// client's platform does not mean to change another's.
func describeBuiltin(name string) (description, error) {
	source, err := builtin.ReadFile(name + "/" + dataFile)
	var own table
	if err == nil {
		err = toml.Unmarshal(source, &own)
	}
	parentName, extends := own["extends"].(string)
	if err != nil || !extends {
		return description{values: own}, err
	}
	parent, err := builtinParent(parentName, own)
	if err == nil {
		parent.values, _ = extend(parent.values, own)
	}
	return parent, err
}

// builtinParent returns what a child inherits from a built-in platform.
func builtinParent(name string, child table) (description, error) {
	parent, err := describeBuiltin(name)
	dropIdentity(parent.values, child)
	parent.ancestors = append([]folder{{name: name, builtinOnly: true}}, parent.ancestors...)
	return parent, err
}

// inherit merges a project's file over the platform that it extends, if any.
func (c *Catalog) inherit(name string, file *tomlFile, children []string) (description, error) {
	fail := func(problem schemas.Diagnostic) (description, error) {
		return description{}, schemas.Diagnostics{problem}
	}
	extends := get(file.values, "extends")
	if extends == nil {
		return description{values: file.values}, nil
	}
	at, parentName := file.at("extends"), strings.TrimSpace(fmt.Sprint(extends))
	if !slices.Contains(c.Names(), parentName) {
		parentName = strings.ToLower(parentName)
	}
	chain := append(slices.Clone(children), name)
	var parent description
	var err error
	switch {
	case parentName == name && isBuiltin(name):
		parent, err = describeBuiltin(name)
	case !isOwn(name, file.values) && isBuiltin(parentName): // so that ejecting a platform changes nothing
		parent, err = builtinParent(parentName, file.values)
	case slices.Contains(chain, parentName):
		circle := strings.Join(append(chain[slices.Index(chain, parentName):], parentName), " extends ")
		return fail(schemas.Errorf(at, "platforms extend each other in a circle: %s", circle).WithHint("remove one `extends`"))
	case !slices.Contains(c.Names(), parentName):
		return fail(schemas.Errorf(at, "unknown platform %q", parentName).Suggesting(parentName, c.Names()))
	default:
		parent, err = c.describe(parentName, chain)
		dropIdentity(parent.values, file.values)
		parent.ancestors = append([]folder{{name: parentName, projectOnly: parent.own}}, parent.ancestors...)
	}
	if err != nil {
		return description{}, err
	}
	var problems schemas.Diagnostics
	renames, _ := get(file.values, "rename").(table)
	for _, old := range slices.Sorted(maps.Keys(renames)) {
		if old == "" || !mentions(parent.values, old) {
			problems.Add(schemas.Errorf(file.at("rename"), "rename: nothing inherited from %s has the text %q", parentName, old))
		}
	}
	if problems != nil {
		return description{}, problems
	}
	var notFound []string
	parent.values, notFound = extend(parent.values, file.values)
	for _, path := range notFound {
		problems.Add(schemas.Errorf(file.at("remove"), "remove: nothing is inherited from %s at %q", parentName, path).
			WithHint("give a dotted path, such as hooks.replies"))
	}
	return parent, problems.Err()
}

// dropIdentity removes from a parent what is true of that one client only,
// however like it the child is.
func dropIdentity(parent, child table) {
	for _, path := range []string{
		"title", "opt_in", "former_names", "detect", "detect_text", "default", "confirmed", "session", "logs", "folders",
		"hooks.borrowers", "hooks.context.loads", "hooks.context.loads_once", "hooks.context.plain_read",
		"worker.command", "import.rulesync", "import.rulesync_shared",
	} {
		take(parent, path)
	}
	if get(child, "worker") == nil {
		take(parent, "worker")
	}
}

// extend applies a child's `remove` and `rename` to its parent, and then merges
// the child over it. It also returns the paths in `remove` that name nothing.
func extend(parent, child table) (merged table, notFound []string) {
	for _, key := range []string{"extends", "remove", "rename"} {
		delete(parent, key)
	}
	tools, _ := parent["tools"].(table)
	for name, tool := range tools {
		tools[name] = toolTable(tool) // so that the child can set one part of it
	}
	for _, path := range texts(get(child, "remove")) {
		if take(parent, path) == nil {
			notFound = append(notFound, path)
		}
	}
	if renames, ok := get(child, "rename").(table); ok {
		longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
		var pairs []string
		for _, old := range slices.SortedFunc(maps.Keys(renames), longestFirst) {
			pairs = append(pairs, old, fmt.Sprint(renames[old]))
		}
		renamed(parent, pairs)
	}
	mergeInto(parent, child)
	return parent, notFound
}

// mentions reports whether any key or value contains a text.
func mentions(value any, text string) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, text)
	case []any:
		return slices.ContainsFunc(value, func(element any) bool { return mentions(element, text) })
	case table:
		for key, inner := range value {
			if strings.Contains(key, text) || mentions(inner, text) {
				return true
			}
		}
	}
	return false
}

// renamed replaces texts in the keys and values, in place. Pairs has each old
// text and then the new one.
func renamed(value any, pairs []string) any {
	switch value := value.(type) {
	case string:
		for pair := range slices.Chunk(pairs, 2) {
			if strings.Contains(value, pair[0]) { // few texts do, and a Replacer is slow to build
				return strings.NewReplacer(pairs...).Replace(value)
			}
		}
	case []any:
		for i, element := range value {
			value[i] = renamed(element, pairs)
		}
	case table:
		old := maps.Clone(value)
		clear(value)
		for key, inner := range old {
			value[renamed(key, pairs).(string)] = renamed(inner, pairs)
		}
	}
	return value
}

// mergeInto merges tables key by key. Any other value of the child's, a list
// included, replaces the parent's.
func mergeInto(parent, child table) {
	inherited := maps.Clone(parent)
	for key, value := range child {
		inheritedKey := keyIn(inherited, key)
		if _, childHasBoth := child[inheritedKey]; !childHasBoth {
			delete(parent, inheritedKey) // the child's spelling stays, since its positions go by that
		}
		base, baseIsTable := inherited[inheritedKey].(table)
		if own, isTable := value.(table); isTable && baseIsTable {
			mergeInto(base, own)
			value = base
		}
		parent[key] = value
	}
}

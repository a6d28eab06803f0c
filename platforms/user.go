package platforms

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// userFile says where a client keeps a person's own set-up. It has the keys of a platform.toml,
// with paths from the home folder, and only a personal source reads it.
const userFile = "user.toml"

// Home is the [home] table of a user.toml.
type Home struct {
	// Folders has the client's folders and files, each with the places to which variables move it.
	// The first place whose variables are all set is used.
	Folders map[string][]string `toml:"folders"`
	// Unread has, by variable, the shared places that the client does not read while that is set.
	Unread map[string][]string `toml:"unread"`
	// Override is a file that the client reads in place of its instructions, if it holds any text.
	Override string `toml:"override"`
	// Bundled lists the files and folders that the client itself puts among the user's items.
	Bundled []string `toml:"bundled"`
	// Hides lists the kinds of personal item that keep a project's of the same name from loading.
	Hides []spec.Kind `toml:"hides"`
}

// projectPlaces are the keys that say where things are in a project. A user.toml inherits none
// of them, so what it leaves out is a loss, and is never written to a wrong place.
func projectPlaces() []string {
	return []string{
		"detect", "detect_text", "instructions.first_of", "agent.other_path", "command.other_path", "rule.other_path",
		"hooks.entries.script", "instructions.file", "instructions.fallback", "instructions.also_reads", "instructions.shares",
		"instructions.bridge", "instructions.private", "instructions.named_in", "instructions.fallback_in",
		"instructions.prefer_fallback", "instructions.max_bytes",
		"agent.path", "agent.also_reads", "inline.path", "skill.folders", "skill.also_reads", "skill.needs",
		"command.path", "command.also_reads", "rule.path", "rule.also_reads",
		"mcp.files", "mcp.first_only", "mcp.also_reads",
		"permissions.files", "permissions.needs", "permissions.switches", "permissions.sandbox",
		"hooks.entries.file", "hooks.entries.hides", "hooks.entries.local", "hooks.entries.switches",
		"import.instructions", "import.paths", "import.hook_files", "import.mcp", "import.roles", "import.unread",
	}
}

// AtHome reads one platform as it is for a personal source. Get does so in the catalog of a home.
func (c *Catalog) AtHome(name string) (*Platform, error) {
	found, err := c.describe(name, nil)
	if err != nil {
		return nil, err
	}
	p := &Platform{Name: name, project: c.project, ancestors: found.ancestors, own: found.own}
	own, file, err := p.readUserFile()
	if err != nil {
		return nil, err
	}
	for _, key := range projectPlaces() {
		take(found.values, key)
	}
	home, _ := take(own, "home").(table)
	values, _ := extend(found.values, own)
	for _, place := range []string{
		"instructions.file", "agent.path", "inline.path", "skill.folders", "command.path", "rule.path", "mcp.files",
		"permissions.files", "hooks.entries.file",
	} {
		if kind, _, _ := strings.Cut(place, "."); get(values, place) == nil {
			take(values, kind)
		}
	}
	if file != nil {
		if err := file.checkAtHome(&values, &home); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(p.fill(values), decode(home, &p.Home)); err != nil {
		return nil, schemas.Diagnostics{schemas.Errorf(schemas.FileStart(ProjectDir+"/"+name+"/"+userFile), "%v", err)}
	}
	p.fitToMachine()
	return p, nil
}

// checkAtHome validates a user.toml, as the platform that it makes and as its [home] table.
func (f *tomlFile) checkAtHome(values, home *table) error {
	f.values = *values
	doc, problems := f.check("platform", values)
	if !problems.HasErrors() {
		problems = checkValues(doc, *values)
	}
	f.values = table{"home": *home}
	var normal table
	_, invalid := f.check("user", &normal)
	*home, _ = normal["home"].(table)
	return append(problems, invalid...).Err()
}

// readUserFile returns the values of the platform's user.toml, and the file too if it is the user's own.
func (p *Platform) readUserFile() (values table, file *tomlFile, err error) {
	// A platform that extends another is another program, so this file is not inherited.
	data, path, err := p.locate(userFile, []folder{{name: p.Name, projectOnly: p.own}})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return table{}, nil, nil
	case err != nil:
		return nil, nil, err
	case path == "": // a test validates the built-in files
		err = toml.Unmarshal(data, &values)
		return values, nil, err
	}
	file, problems := parseTOML(path, data)
	if problems != nil {
		return nil, nil, problems
	}
	return maps.Clone(file.values), file, nil
}

// fitToMachine takes out the places that the client does not read here and now.
func (p *Platform) fitToMachine() {
	own := &p.Instructions
	if text, _ := fsx.ReadFile(p.project, p.Home.Override, schemas.MaxDocumentBytes); len(text) > 0 {
		own.File = p.Home.Override
	}
	for variable, places := range p.Home.Unread {
		if os.Getenv(variable) == "" {
			continue
		}
		isUnread := func(place string) bool { return slices.Contains(places, place) }
		lists := []*[]string{&own.AlsoReads, &p.Skill.Folders, &p.Skill.AlsoReads, &p.Agent.AlsoReads, &p.Command.AlsoReads}
		for _, list := range lists {
			*list = slices.DeleteFunc(*list, isUnread)
		}
		for _, file := range []*string{&own.File, &own.Fallback} {
			if isUnread(*file) {
				*file = ""
			}
		}
	}
}

package platforms

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

//go:embed */*
var builtin embed.FS

// ProjectDir holds a project's own platform folders.
const ProjectDir = trellisdir.Name + "/platforms"

// SharedDir holds the templates that several platforms use.
const SharedDir = "shared"

const dataFile = "platform.toml"

// projectFile is the path of a project's own platform.toml.
func projectFile(platform string) string { return ProjectDir + "/" + platform + "/" + dataFile }

// Builtin returns the built-in platforms' folders.
func Builtin() fs.FS { return builtin }

// A Catalog is the platforms that a project can use.
type Catalog struct{ project fs.FS }

// Open returns the catalog of the project whose root folder is root. A nil
// root gives the built-in platforms alone.
func Open(root fs.FS) *Catalog {
	if root == nil {
		root = embed.FS{}
	}
	return &Catalog{project: root}
}

// Names lists the platforms, sorted.
func (c *Catalog) Names() []string {
	var names []string
	own, _ := fs.ReadDir(c.project, ProjectDir) // most projects have none
	embedded, _ := builtin.ReadDir(".")
	for _, entry := range append(embedded, own...) {
		if !entry.Type().IsRegular() && entry.Name() != SharedDir {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Plain returns a platform that has only the built-in shared templates.
func Plain() *Platform { return &Platform{Name: SharedDir, project: embed.FS{}} }

// Get reads one platform. A fault in a project's platform.toml is a
// schemas.Diagnostics.
func (c *Catalog) Get(name string) (*Platform, error) {
	if fsx.HomeOf(c.project) != nil {
		return c.AtHome(name)
	}
	found, err := c.describe(name, nil)
	if err != nil {
		return nil, err
	}
	p := &Platform{Name: name, project: c.project, ancestors: found.ancestors, own: found.own}
	if err := p.fill(found.values); err != nil {
		return nil, schemas.Diagnostics{schemas.Errorf(schemas.FileStart(projectFile(name)), "%v", err)}
	}
	return p, nil
}

// Select reads the platforms that a list of names turns on. See Enabled.
func (c *Catalog) Select(names []string) ([]*Platform, schemas.Diagnostics) {
	type result struct {
		platform *Platform
		problems schemas.Diagnostics
	}
	var selected []*Platform
	var problems schemas.Diagnostics
	for _, read := range parallel.Map(c.Enabled(names), func(name string) result {
		p, err := c.Get(name)
		invalid, ok := errors.AsType[schemas.Diagnostics](err)
		if !ok && err != nil {
			invalid.Add(schemas.Errorf(schemas.FileStart(projectFile(name)), "%v", err))
		}
		return result{p, invalid}
	}) {
		for _, problem := range read.problems {
			if !slices.Contains(problems, problem) { // platforms that extend a broken one all report its faults
				problems.Add(problem)
			}
		}
		if read.platform != nil {
			selected = append(selected, read.platform)
		}
	}
	return selected, problems
}

// Titles gives each platform's title by name.
func (c *Catalog) Titles() map[string]string {
	titles := map[string]string{}
	for _, name := range c.Names() {
		titles[name] = cmp.Or(c.summarize(name).Title, name)
	}
	return titles
}

// Session returns one platform's session table. It is empty for a broken platform.
func (c *Catalog) Session(name string) Session { return c.summarize(name).Session }

// A summary is the keys that commands need from every platform, enabled or not.
// No platform inherits them from another.
type summary struct {
	Title   string  `toml:"title"`
	Extends string  `toml:"extends"`
	Session Session `toml:"session"`
}

// summarize is much quicker than Get, which reports the faults that it passes over.
func (c *Catalog) summarize(name string) (s summary) {
	source, err := fsx.ReadFile(c.project, projectFile(name), schemas.MaxDocumentBytes)
	if err != nil {
		// A test holds the built-in files to this layout, so the rest need not be parsed.
		source, _ = builtin.ReadFile(name + "/" + dataFile)
		title, _, _ := bytes.Cut(source, []byte("\n"))
		_, session, _ := bytes.Cut(source, []byte("\n[session]"))
		session, _, _ = bytes.Cut(session, []byte("\n["))
		_ = toml.Unmarshal(fmt.Appendf(nil, "%s\n[session]%s", title, session), &s)
		return s
	}
	if lineNestedPast(string(source), schemas.MaxDepth) == 0 && toml.Unmarshal(source, &s) == nil && s.Extends == "" {
		return s
	}
	if p, err := c.Get(name); err == nil {
		return summary{Title: p.Title, Session: p.Session}
	}
	return s
}

// Template returns a template from the platform's folder, else from that of a
// platform that it extends, else from the shared one. In each, the project's
// file comes before the built-in one. The path is "" for a built-in file.
func (p *Platform) Template(name string) (data []byte, path string, err error) {
	return p.locate(name, slices.Concat([]folder{{name: p.Name, projectOnly: p.own}}, p.ancestors, []folder{{name: SharedDir}}))
}

// A folder is where one platform's files are.
type folder struct {
	name string
	// builtinOnly leaves the project's folder of that name out, and projectOnly the built-in one.
	builtinOnly, projectOnly bool
}

func (p *Platform) locate(name string, folders []folder) (data []byte, path string, err error) {
	for _, dir := range folders {
		if path = ProjectDir + "/" + dir.name + "/" + name; !dir.builtinOnly {
			if data, err = fsx.ReadFile(p.project, path, trellisdir.MaxTextBytes); !errors.Is(err, fs.ErrNotExist) {
				return data, path, err
			}
		}
		if data, err = builtin.ReadFile(dir.name + "/" + name); err == nil && !dir.projectOnly {
			return data, "", nil
		}
	}
	return nil, "", &fs.PathError{Op: "read", Path: ProjectDir + "/" + p.Name + "/" + name, Err: fs.ErrNotExist}
}

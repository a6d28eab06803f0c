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
	"github.com/trellis-gen/trellis-gen/spec"
)

//go:embed */*
var builtin embed.FS

// ProjectDir holds a project's own platform folders.
const ProjectDir = trellisdir.Name + "/platforms"

// SharedDir holds the templates that platforms of one shape have in common.
const SharedDir = "shared"

const dataFile = "platform.toml"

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

// Titles gives each platform's title by name, without reading the rest of it.
func (c *Catalog) Titles() map[string]string {
	titles := map[string]string{}
	for _, name := range c.Names() {
		p := Platform{Name: name, project: c.project}
		data, _ := p.ReadFile(dataFile) // Get reports a fault
		firstLine, _, _ := bytes.Cut(data, []byte("\n"))
		_ = toml.Unmarshal(firstLine, &p)
		titles[name] = cmp.Or(p.Title, name)
	}
	return titles
}

// Plain returns a platform that has only the built-in shared templates.
func Plain() *Platform { return &Platform{Name: SharedDir, project: embed.FS{}} }

// Get reads one platform. A fault in a project's platform.toml is a
// schemas.Diagnostics.
func (c *Catalog) Get(name string) (*Platform, error) {
	p := &Platform{Name: name, project: c.project}
	file := ProjectDir + "/" + name + "/" + dataFile
	source, err := fsx.ReadFile(c.project, file, schemas.MaxDocumentBytes)
	if err == nil {
		if err := p.load(file, source).Err(); err != nil {
			return nil, err
		}
		return p, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if source, err = builtin.ReadFile(name + "/" + dataFile); err != nil {
		if slices.Contains(c.Names(), name) {
			return nil, schemas.Diagnostics{schemas.Errorf(schemas.FileStart(file), "this file is missing").
				WithHint("`trellis-gen eject PLATFORM` gives one to start from")}
		}
		return nil, fmt.Errorf("unknown platform %q", name)
	}
	// The built-in data is validated by a test, not on every run.
	return p, decode(source, p)
}

// decode reads data that is known to be valid. Every hook pays for it,
// and this decoder takes an eighth of the time of the one that checks users' files.
func decode(data []byte, into any) error { return toml.Unmarshal(data, into) }

// Select reads the named platforms, in order of name. The names may include
// spec.AllPlatforms; unknown ones are passed over.
func (c *Catalog) Select(names []string) ([]*Platform, schemas.Diagnostics) {
	type result struct {
		platform *Platform
		problems schemas.Diagnostics
	}
	wanted := slices.DeleteFunc(c.Names(), func(name string) bool {
		return !slices.Contains(names, name) && !slices.Contains(names, spec.AllPlatforms)
	})
	var selected []*Platform
	var problems schemas.Diagnostics
	for _, read := range parallel.Map(wanted, func(name string) result {
		p, err := c.Get(name)
		if invalid, ok := errors.AsType[schemas.Diagnostics](err); ok {
			return result{problems: invalid}
		} else if err != nil {
			return result{problems: schemas.Diagnostics{schemas.Errorf(schemas.FileStart(ProjectDir+"/"+name+"/"+dataFile), "%v", err)}}
		}
		return result{platform: p}
	}) {
		problems.Add(read.problems...)
		if read.platform != nil {
			selected = append(selected, read.platform)
		}
	}
	return selected, problems
}

// ReadFile returns a file of the platform: the project's, else the built-in
// one, else the one that platforms share.
func (p *Platform) ReadFile(name string) ([]byte, error) {
	data, _, err := p.Locate(name)
	return data, err
}

// Locate is ReadFile that also gives the path of a project's own file, and ""
// for a built-in one.
func (p *Platform) Locate(name string) (data []byte, projectFile string, err error) {
	for _, dir := range []string{p.Name, SharedDir} {
		projectFile = ProjectDir + "/" + dir + "/" + name
		if data, err = fsx.ReadFile(p.project, projectFile, trellisdir.MaxTextBytes); !errors.Is(err, fs.ErrNotExist) {
			return data, projectFile, err
		}
		if data, err = builtin.ReadFile(dir + "/" + name); err == nil {
			return data, "", nil
		}
	}
	return nil, "", &fs.PathError{Op: "read", Path: ProjectDir + "/" + p.Name + "/" + name, Err: fs.ErrNotExist}
}

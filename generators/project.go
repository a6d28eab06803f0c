package generators

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/plan"
	"github.com/trellis-gen/trellis-gen/generators/internal/render"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Project is a project on disk, loaded and rendered.
type Project struct {
	Root      string // absolute
	Source    *spec.Project
	Catalog   *platforms.Catalog
	Platforms []*platforms.Platform // the enabled ones
	Output    *Output
	// Warnings are the findings that did not stop the run.
	Warnings schemas.Diagnostics

	options Options
}

// Open loads and renders the project whose root folder is root. For an invalid
// source the error is a schemas.Diagnostics with every finding.
func Open(root string, options Options) (*Project, error) { return Preview(root, nil, options) }

// Preview is Open for a source that is not written yet. It loads and renders files
// in place of the folder root, to which Plan and Generate still compare the output.
func Preview(root string, files fs.FS, options Options) (*Project, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	if _, _, err := tree.Resolve(trellisdir.Name); err != nil {
		problem := schemas.Errorf(schemas.Position{File: trellisdir.Name}, "cannot read the source: %v", errors.Unwrap(err)).
			WithHint("keep the folder in the project; `trellis-gen pack add` brings in a source that projects share")
		return nil, schemas.Diagnostics{problem}
	}
	if files == nil {
		files = tree
	}
	project := &Project{Root: root, Catalog: platforms.Open(files), options: options}
	var invalidPlatforms, invalidSource schemas.Diagnostics
	var reading sync.WaitGroup
	reading.Go(func() {
		config, _ := spec.ReadConfig(files) // Load reports its faults
		project.Platforms, invalidPlatforms = project.Catalog.Select(config.Platforms)
	})
	project.Source, invalidSource = spec.Load(files)
	reading.Wait()

	var unrendered schemas.Diagnostics
	project.Output, unrendered = render.Render(project.Source, project.Platforms, build.NewRepo(files, options.Adopt))
	leftOut, invalidFolders := checkFolders(tree, project.Source.Folders)
	project.Output.LeftOut = leftOut
	problems := slices.Concat(invalidSource, invalidPlatforms, invalidFolders, unrendered, project.checkPlatforms()).Sorted()
	if project.Source.Config.Platforms == nil && !problems.HasErrors() { // a fault may have hidden the list
		problems.Add(schemas.Errorf(schemas.FileStart(trellisdir.Config), "no platforms are listed").
			WithHint("add a line such as `platforms: [claude, codex]`, or `platforms: all`"))
	}
	if problems.HasErrors() {
		return nil, problems
	}
	project.Warnings = problems
	return project, nil
}

func (p *Project) checkPlatforms() schemas.Diagnostics {
	problems := checkPlatformNames(p.Source, p.Catalog)
	if p.Source.Workflow != nil {
		problems.Add(p.Source.Workflow.CheckPlatforms(p.Catalog.Titles())...)
	}
	return problems
}

// Verify lays out every output, to find the faults of the source that only show then. The
// error is a schemas.Diagnostics. Plan and Generate find the same faults.
func (p *Project) Verify() error { return plan.Verify(p.Output) }

// With returns the project with other options for Plan and Generate.
func (p *Project) With(options Options) *Project {
	other := *p
	other.options = options
	return &other
}

// Plan compares the output with the disk. It writes nothing.
func (p *Project) Plan() (*Plan, error) { return plan.New(p.Root, p.Output, p.options) }

// Generate plans and applies, while no other run can. If the plan has
// conflicts it is returned with ErrConflicts, and nothing is written. Nor is
// anything written with ErrUnfinishedImport.
func (p *Project) Generate() (*Plan, error) {
	applied, err := plan.Run(p.Root, p.Output, p.options)
	if err != nil {
		return applied, err
	}
	// The outputs are whole, so a personal file that is broken only warns.
	if err := keepLocalEntries(p.Root, p.Catalog, p.Platforms, applied); err != nil {
		p.Warnings.Add(schemas.Warnf(schemas.FileStart(trellisdir.Config), "%v", err))
	}
	return applied, nil
}

// Clean removes all that was generated in the project at root, and the lock.
// It does not read the source, which may be invalid.
func Clean(root string, options Options) (*Plan, error) { return Release(root, nil, options) }

// Release is Clean that leaves an output in place, as the team's own files.
func Release(root string, out *Output, options Options) (*Plan, error) {
	options.Release = true
	applied, err := plan.Run(root, out, options)
	if err != nil {
		return applied, err
	}
	return applied, keepLocalEntries(root, platforms.Open(fsx.Files(root)), nil, applied)
}

// Outdated lists the generated files of the project at root that do not match
// its source. It writes nothing.
func Outdated(root string) (paths []string, err error) {
	project, err := Open(root, Options{})
	if err != nil {
		return nil, err
	}
	planned, err := project.Plan()
	if err != nil {
		return nil, err
	}
	for _, change := range planned.Changes {
		paths = append(paths, change.Path)
	}
	for _, conflict := range planned.Conflicts {
		paths = append(paths, conflict.Path)
	}
	return paths, nil
}

package generators

import (
	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/link"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// DeadReferences warns of the files, scripts, agents, skills and servers that the
// source names and that do not exist, and of instruction files in sub-folders that it should name.
func (p *Project) DeadReferences() (schemas.Diagnostics, error) {
	tree, err := fsx.OpenTree(p.Root)
	if err != nil {
		return nil, err
	}
	ignored := func(paths []string) map[string]bool { return git.Ignored(p.Root, paths) }
	var warnings schemas.Diagnostics
	if !p.Source.Config.Personal { // there a path may mean a file of whichever repository is open
		warnings = link.DeadFiles(build.New(p.Source, p.Platforms, nil, 0), p.Output, tree, ignored)
	}
	warnings.Add(link.DeadNames(p.Source, func() link.Names { return p.namesOnDisk(tree) })...)
	warnings.Add(p.emptyFolders(tree)...)
	warnings.Add(p.hiddenInstructions(tree)...)
	return warnings.Sorted(), nil
}

// namesOnDisk lists what clients find in files that the team wrote for them.
func (p *Project) namesOnDisk(tree *fsx.Tree) (names link.Names) {
	reader := view.NewReader(tree, p.Platforms)
	for _, platform := range p.Platforms {
		loaded := reader.Of(platform)
		for _, item := range loaded.Items {
			if item.Kind == spec.KindAgent {
				names.Agents = append(names.Agents, item.Name)
			} else if item.Kind != spec.KindRule {
				names.Skills = append(names.Skills, item.Name)
			}
		}
		for _, server := range loaded.Servers {
			names.Servers = append(names.Servers, server.Name)
		}
	}
	return names
}

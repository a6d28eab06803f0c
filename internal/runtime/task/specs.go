package task

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// SpecDir holds the team's specs, in any layout. The usual one is a folder per layer, each with
// an index.md. In a monorepo the layers lie under a folder per package.
const SpecDir = trellisdir.Name + "/spec"

// guidesLayer is shared by all packages.
const guidesLayer = "guides"

// SpecLayers lists the layers of a package, or of the project if it is "".
func (s *Store) SpecLayers(pkg string) []string {
	return slices.DeleteFunc(s.folders(SpecDir+"/"+pkg), func(name string) bool { return pkg == "" && name == guidesLayer })
}

// SpecScope lists the packages whose specs are offered for a task, which may
// be nil. A scope that names no known package offers all.
func SpecScope(config runtimeconfig.Tasks, t *Task) []string {
	scope := slices.Clone(config.Session.SpecScope)
	if slices.Contains(scope, runtimeconfig.ActiveTaskScope) {
		scope = append(scope, activePackage(config, t))
	}
	chosen := slices.DeleteFunc(config.PackageNames(), func(name string) bool { return !slices.Contains(scope, name) })
	if len(chosen) == 0 {
		return config.PackageNames()
	}
	return chosen
}

// activePackage is the package of a task, which may be nil, else the default.
func activePackage(config runtimeconfig.Tasks, t *Task) string {
	if t == nil {
		return config.DefaultPackage
	}
	return cmp.Or(t.Package, config.DefaultPackage)
}

// SpecIndexes lists the specs to offer for a task, which may be nil: each folder's index, and the
// pages that no index stands for. Those at the top come first, and then the shared guides.
func (s *Store) SpecIndexes(config runtimeconfig.Tasks, t *Task) []string {
	scope := SpecScope(config, t)
	specs, _ := s.specsIn(SpecDir, false)
	for _, name := range append([]string{guidesLayer}, s.SpecLayers("")...) {
		if _, isPackage := config.Packages[name]; !isPackage || slices.Contains(scope, name) {
			specs = append(specs, s.specsBelow(SpecDir+"/"+name, false, 1)...)
		}
	}
	return specs
}

// specsBelow is specsIn for a folder and those in it. A layer's index stands for all its pages.
func (s *Store) specsBelow(dir string, indexed bool, depth int) []string {
	// Packages and layers may be links. Deeper ones are left alone, since they may lead in a circle.
	const linkDepth = 2
	specs, hasIndex := s.specsIn(dir, indexed)
	for _, name := range s.folders(dir) {
		if below := dir + "/" + name; depth < linkDepth || !fsx.IsLink(s.Abs(below)) {
			specs = append(specs, s.specsBelow(below, indexed || hasIndex, depth+1)...)
		}
	}
	return specs
}

// specsIn returns a folder's index.md. Without one it returns the folder's pages, unless a
// folder above is indexed.
func (s *Store) specsIn(dir string, indexed bool) (specs []string, hasIndex bool) {
	entries, _ := os.ReadDir(s.Abs(dir)) // a project need have no specs
	for _, entry := range entries {
		switch name := strings.ToLower(entry.Name()); {
		case entry.IsDir() || strings.HasPrefix(name, ".") || trellisdir.IsLitter(entry.Name()):
		case name == "index.md":
			return []string{dir + "/" + entry.Name()}, true
		case !indexed && slices.Contains([]string{".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", ".adoc"}, path.Ext(name)):
			specs = append(specs, dir+"/"+entry.Name())
		}
	}
	return specs, false
}

// ChoosePackage returns the package to record: the one asked for, in the
// config's spelling, else that of t (which may be nil), else the default.
func ChoosePackage(config runtimeconfig.Tasks, asked string, t *Task) (string, error) {
	switch {
	case asked == "" && len(config.Packages) == 0:
		return "", nil
	case asked == "" && t != nil && t.Package != "":
		return t.Package, nil
	}
	return config.PackageCalled(cmp.Or(asked, config.DefaultPackage))
}

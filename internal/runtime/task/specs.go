package task

import (
	"cmp"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// SpecDir holds the team's specs: a folder per layer, each with an index.md.
// In a monorepo the layers lie under a folder per package.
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

// SpecIndexes lists the index files to offer for a task, which may be nil,
// with the shared guides first.
func (s *Store) SpecIndexes(config runtimeconfig.Tasks, t *Task) []string {
	scope := SpecScope(config, t)
	dirs := []string{guidesLayer}
	for _, name := range s.SpecLayers("") {
		if _, isPackage := config.Packages[name]; isPackage && !slices.Contains(scope, name) {
			continue
		}
		dirs = append(dirs, name)
		for _, layer := range s.SpecLayers(name) {
			dirs = append(dirs, name+"/"+layer)
		}
	}
	var indexes []string
	for _, dir := range dirs {
		if index := SpecDir + "/" + dir + "/index.md"; s.exists(index) {
			indexes = append(indexes, index)
		}
	}
	return indexes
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

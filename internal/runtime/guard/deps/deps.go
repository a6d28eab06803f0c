// Package deps names the packages that a manifest declares and that an install
// command adds, for Go, npm, Python and Cargo.
package deps

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
)

// An Ecosystem is a family of package managers that share their names.
type Ecosystem string

// The ecosystems.
const (
	Go     Ecosystem = "Go"
	NPM    Ecosystem = "npm"
	Python Ecosystem = "Python"
	Cargo  Ecosystem = "Cargo"
)

// A Package is a dependency, spelt as its ecosystem compares names.
type Package struct {
	Ecosystem Ecosystem
	Name      string
}

func (e Ecosystem) normalize(name string) string {
	name = strings.ToLower(name)
	switch e {
	case Python:
		return strings.NewReplacer("_", "-", ".", "-").Replace(name)
	case Cargo:
		return strings.ReplaceAll(name, "_", "-")
	}
	return name
}

// Matches reports whether p is what a rule names. A Go module matches the paths
// below it, such as its /v2.
func (p Package) Matches(pattern string) bool {
	pattern = p.Ecosystem.normalize(pattern)
	return match.Wildcard(pattern, p.Name) || p.Ecosystem == Go && match.Wildcard(pattern+"/*", p.Name)
}

// NamedIn reports whether text holds the package's name, in any spelling.
func (p Package) NamedIn(text string) bool {
	return strings.Contains(p.Ecosystem.normalize(text), p.Name)
}

// A Manifest is a format of file that declares dependencies.
type Manifest struct {
	Ecosystem Ecosystem
	parse     func(source string) ([]string, error)
}

// ManifestFor returns the format of a slash-separated path, if it has one.
func ManifestFor(file string) (Manifest, bool) {
	name := strings.ToLower(path.Base(file))
	switch name {
	case "go.mod":
		return Manifest{Go, goMod}, true
	case "package.json":
		return Manifest{NPM, packageJSON}, true
	case "cargo.toml":
		return Manifest{Cargo, cargoTOML}, true
	case "pyproject.toml", "pipfile":
		return Manifest{Python, pythonTOML}, true
	case "setup.py":
		return Manifest{Python, setupPy}, true
	case "setup.cfg":
		return Manifest{Python, setupCfg}, true
	case "environment.yml", "environment.yaml":
		return Manifest{Python, condaEnvironment}, true
	}
	isList := strings.HasSuffix(name, ".txt") || strings.HasSuffix(name, ".in")
	if isList && (strings.Contains(name, "requirements") || path.Base(path.Dir(file)) == "requirements") {
		return Manifest{Python, requirements}, true
	}
	return Manifest{}, false
}

// Declared lists the direct dependencies in a manifest's text.
func (m Manifest) Declared(source string) ([]Package, error) {
	if strings.TrimSpace(source) == "" {
		return nil, nil
	}
	names, err := m.parse(source)
	return m.Ecosystem.packages(names), err
}

// Added lists what after declares and before did not. If before is damaged, a
// package that it mentions anywhere is not new.
func (m Manifest) Added(before, after string) ([]Package, error) {
	now, err := m.Declared(after)
	old, damaged := m.Declared(before)
	had := make(map[Package]bool, len(old))
	for _, p := range old {
		had[p] = true
	}
	mentioned := m.Ecosystem.normalize(before)
	return slices.DeleteFunc(now, func(p Package) bool {
		return had[p] || damaged != nil && strings.Contains(mentioned, p.Name)
	}), err
}

func (e Ecosystem) packages(names []string) []Package {
	var packages []Package
	for _, name := range names {
		if name != "" {
			packages = append(packages, Package{e, e.normalize(name)})
		}
	}
	slices.SortFunc(packages, func(a, b Package) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(packages)
}
